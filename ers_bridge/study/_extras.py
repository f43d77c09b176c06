"""The base of the results that only some runs have."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core import EMPTY, Columns, Snapshot
from ..radio import Reception, RollingTable, Traffic, Transmission
from ..vehicles import ExactRun, Observer, Run, Step


class Extra(Observer):
    """It gets each step's traffic with that step's vehicles, and the packets themselves."""

    def __init__(self, run: Run) -> None:
        assert isinstance(run, ExactRun)
        self.run = run
        self._snapshot, self._traffic = EMPTY, list[Traffic]()
        self._numbers = RollingTable("air_ns")
        self._packets: list[Transmission] = []

    def take(self, traffic: Traffic, snapshot: Snapshot) -> None:
        raise NotImplementedError

    def tables(self) -> dict[str, Columns]:
        return {}

    def headline(self) -> dict[str, Any]:
        return {}

    def packet(self, number: int) -> Transmission:
        return self._packets[number - self._numbers.first_id]

    def on_traffic(self, traffic: Traffic) -> None:
        self._traffic.append(traffic)

    def on_step(self, step: Step) -> None:
        self._catch_up(step.transmissions)
        self._snapshot = step.snapshot

    def close(self, receptions: Sequence[Reception]) -> None:
        self._catch_up(self.run.transmissions)

    def _catch_up(self, transmissions: list[Transmission]) -> None:
        """A step brings the packets of the traffic that came just before it."""
        self._packets += transmissions
        for traffic in self._traffic:
            self._numbers.add(traffic.sends)
            self.take(traffic, self._snapshot)
            oldest_ns = traffic.start_ns - self.run.timing.keep_ns
            del self._packets[: self._numbers.forget_before(oldest_ns)]
        self._traffic = []
