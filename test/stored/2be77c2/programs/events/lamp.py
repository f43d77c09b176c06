from ers_bridge.ers import LocalEvent, Model, now, schedule_local_event, seconds

class SwitchOn(LocalEvent):
    def on_event(self):
        print(f"{now() / 1e9:4.0f} s: on")
        schedule_local_event(seconds(10), SwitchOff())
        schedule_local_event(seconds(600), SwitchOn())

class SwitchOff(LocalEvent):
    def on_event(self):
        print(f"{now() / 1e9:4.0f} s: off")

model = Model(seed=1)
with model.add_simulator("lamp").enter():
    schedule_local_event(0, SwitchOn())
model.run_until(seconds(1200))
