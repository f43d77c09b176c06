"""Pings, answers and records, with events of its own."""

from dataclasses import dataclass

from ers_bridge.ers import LocalEvent, schedule_local_event, seconds
from ers_bridge.vehicles import Behaviour, NeighbourTable


@dataclass
class Ping(LocalEvent):
    echo: "Echo"

    def on_event(self):
        self.echo.record("neighbours", len(NeighbourTable.current().neighbours))
        self.echo.send_packet(b"ping", channel="echo", priority=5)
        schedule_local_event(seconds(0.4), self)


class Echo(Behaviour):
    def on_spawn(self):
        self.listen("echo")
        schedule_local_event(self.random.randrange(seconds(0.4)), Ping(self))

    def on_packet(self, reception):
        if reception.payload == b"ping":
            self.send_packet(b"pong", channel="echo", receiver=reception.sender, power_dbm=20)
