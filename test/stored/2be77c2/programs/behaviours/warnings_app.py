# warnings_app.py
from dataclasses import dataclass
from ers_bridge.ers import LocalEvent, now, schedule_local_event, seconds
from ers_bridge.vehicles import Behaviour

@dataclass
class Repeat(LocalEvent):
    light: "BrakeLight"

    def on_event(self):
        self.light.send_packet(b"still braking", channel="brake")

class BrakeLight(Behaviour):
    def on_spawn(self):
        self.speed = self.pose.speed_mps
        self.watch_movement(speed=2.0)

    def on_move(self, pose):
        if pose.speed_mps < self.speed:
            self.send_packet(b"braking", channel="brake")
            schedule_local_event(seconds(0.25), Repeat(self))
        self.speed = pose.speed_mps

    def on_packet(self, reception):
        print(f"{now() / 1e9:.3f} s: {self.vehicle_id} hears that {reception.sender} brakes")
