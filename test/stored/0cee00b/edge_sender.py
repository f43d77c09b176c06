"""Sends one packet on a step's edge and one just after it. 0cee00b put them on air in reverse."""

from dataclasses import dataclass

from ers_bridge.ers import LocalEvent, schedule_local_event
from ers_bridge.vehicles import Behaviour


@dataclass
class Second(LocalEvent):
    sender: Behaviour

    def on_event(self):
        self.sender.send_packet(b"second")


class EdgeSender(Behaviour):
    def on_move(self, pose):
        self.send_packet(b"first")
        schedule_local_event(1_000_000, Second(self))
