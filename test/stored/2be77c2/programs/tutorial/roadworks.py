# roadworks.py
from dataclasses import dataclass
from ers_bridge.ers import LocalEvent, schedule_local_event, seconds
from ers_bridge.vehicles import Behaviour

@dataclass
class Again(LocalEvent):
    sign: "Sign"

    def on_event(self):
        self.sign.announce()

class Sign(Behaviour):
    def __init__(self, period_s):
        self.period_s = period_s

    def on_spawn(self):
        self.announce()

    def announce(self):
        self.send_packet(str(self.pose.x).encode(), channel="works", priority=6)
        schedule_local_event(seconds(self.period_s), Again(self))

class Driver(Behaviour):
    def on_spawn(self):
        self.listen("works")

    def on_packet(self, reception):
        self.record("warned_at_m", abs(float(reception.payload) - self.pose.x))
        self.listen()  # once is enough
