"""Records once a second how many vehicles the test car knows of."""

from ers_bridge.vehicles import Behaviour, NeighbourTable


class CountNeighbours(Behaviour):
    def on_spawn(self) -> None:
        self.every(1, self.count)

    def count(self) -> None:
        self.record("neighbours", len(NeighbourTable.current().neighbours))
