"""Records once a second how many vehicles the test car knows of."""

from ers_bridge.ers import LocalEvent, schedule_local_event, seconds
from ers_bridge.vehicles import Behaviour, NeighbourTable


class Count(LocalEvent):
    def on_event(self) -> None:
        CountNeighbours.current().record("neighbours", len(NeighbourTable.current().neighbours))
        schedule_local_event(seconds(1), self)


class CountNeighbours(Behaviour):
    def on_spawn(self) -> None:
        schedule_local_event(seconds(1), Count())
