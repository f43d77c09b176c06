"""Makes the joined tables of a run, and gives them to every metric."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..core import EMPTY, Columns, Snapshot
from ..engine import Observer, Step, StepInput
from ..radio import NO_SENDS, NO_STATIONS, Outcomes, Reception, Traffic, Transmission
from ..vehicles import Record
from ._age import Age
from ._awareness import Awareness
from ._busy import BusyRatio
from ._delivery import Delivery
from ._denm_reach import DenmReach
from ._joined import Join, JoinedTable
from ._latency import Latency
from ._links import Links
from ._metric import Context, Metric
from ._vehicles import Vehicles

METRICS: list[type[Metric]] = [
    *(Delivery, Age, Latency, BusyRatio, Vehicles),
    *(Awareness, DenmReach, Links),
]
_MOST_WAITING_RECORDS = 100_000


class Measurements(Observer):
    """It has the METRICS that apply to the run, and those that are given."""

    def __init__(self, context: Context, *more: Metric) -> None:
        self.metrics = [*(kind(context) for kind in METRICS if kind.applies_to(context)), *more]
        self._join = Join(context.measure, context.timing.keep_ns)
        self._step: tuple[int, StepInput, Snapshot] = 0, StepInput(None), EMPTY
        self._starts_step = False  # the last step has had no table yet
        self._sent: list[Transmission] = []
        self._records: list[Record] = []

    def on_step(self, step: Step) -> None:
        self.add_step(step.time_ns, step.given, step.snapshot)

    def add_step(self, time_ns: int, given: StepInput, snapshot: Snapshot) -> None:
        if self._starts_step:
            self._show(None)
        self._step, self._starts_step = (time_ns, given, snapshot), True

    def on_packets(self, sent: Sequence[Transmission], heard: Sequence[Reception]) -> None:
        self._sent += sent

    def on_records(self, records: list[Record]) -> None:
        self._records += records
        if len(self._records) > _MOST_WAITING_RECORDS:
            self._show(None)

    def on_traffic(self, traffic: Traffic) -> None:
        sent, self._sent = self._sent, []
        self._join.add(traffic, sent)
        self._show(traffic)

    def close(self) -> None:
        if self._starts_step or self._records:
            self._show(None)
        for metric in self.metrics:
            metric.finish()

    def table_names(self) -> list[str]:
        return [name for metric in self.metrics for name in metric.table_names]

    def tables(self) -> dict[str, Columns]:
        return {name: table for metric in self.metrics for name, table in metric.tables().items()}

    def files(self, tables: Mapping[str, Columns]) -> dict[str, Columns]:
        """Return those of the tables that are results, and not only for charts."""
        return {name: tables[name] for name in self.table_names() if name in tables}

    def headline(self) -> dict[str, Any]:
        return {key: value for metric in self.metrics for key, value in metric.headline().items()}

    def _show(self, traffic: Traffic | None) -> None:
        time_ns = self._step[0]
        table = JoinedTable(
            *self._step,
            starts_step=self._starts_step,
            traffic=traffic or Traffic(time_ns, time_ns, NO_STATIONS, NO_SENDS, Outcomes()),
            has_radio=traffic is not None,
            records=self._records,
            join=self._join,
        )
        self._starts_step, self._records = False, []
        for metric in self.metrics:
            metric.add(table)
