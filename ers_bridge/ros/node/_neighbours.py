"""Publishes the vehicles' neighbour tables."""

from __future__ import annotations

from typing import Any

from ers_bridge.msg import Neighbour, NeighbourArray

from ...engine import Observer, Run, Step
from ...vehicles import NeighbourTable


class NeighbourPublisher(Observer):
    """Publishes after each step of the session that has the radio, while someone subscribes."""

    def __init__(self, publisher: Any, run: Run) -> None:
        self._publisher = publisher
        self._run = run

    def on_step(self, step: Step) -> None:
        if self._run.packets and self._publisher.get_subscription_count():
            entries = [
                Neighbour(vehicle=table.vehicle_id, neighbour=name, **heard._asdict())
                for table in self._run.world.each_behaviour()
                if isinstance(table, NeighbourTable)
                for name, heard in table.neighbours.items()
            ]
            self._publisher.publish(NeighbourArray(sim_time_ns=step.time_ns, entries=entries))
