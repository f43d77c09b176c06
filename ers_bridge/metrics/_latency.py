"""The time from the hand-over to the sender's radio until the arrival."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from ..core import Columns, rounded
from ._distribution import Distribution
from ._joined import JoinedTable
from ._metric import Context, Figures, Metric, stacked


class Latency(Metric):
    """With step timing, it also has the delay before the hand-over."""

    table_names = ("latency", "latency_by_channel")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._latency, self._sending_delay = Distribution(), Distribution()
        self._channels: defaultdict[str, Distribution] = defaultdict(Distribution)

    def add(self, table: JoinedTable) -> None:
        if not (receptions := table.receptions):
            return
        (starts, lengths), air_ns = receptions.runs, receptions.of_runs("air_ns")
        counts, channels = lengths * receptions.measured_runs, receptions.of_runs("channel")
        latencies_ns = (receptions["time_ns"][starts] - air_ns).astype(float)
        self._latency.add(latencies_ns, counts=counts)
        for number in np.unique(channels[channels < len(table.channels)]).tolist():
            own = channels == number
            self._channels[table.channels[number]].add(latencies_ns[own], counts=counts[own])
        if not self.context.timing.is_exact:
            delays_ns = air_ns - receptions.of_runs("made_ns")
            self._sending_delay.add(delays_ns.astype(float), counts=counts)

    def tables(self) -> dict[str, Columns]:
        pooled = _cumulative("latency_s", self._latency)
        own = {name: _cumulative("latency_s", found) for name, found in self._channels.items()}
        return {
            "latency": pooled,
            "latency_by_channel": stacked(own, pooled),
            "sending_delay": _cumulative("delay_s", self._sending_delay),
        }

    def headline(self) -> dict[str, Any]:
        return _figures(self._latency)

    def by_channel(self) -> dict[str, Figures]:
        return {name: _figures(found) for name, found in self._channels.items()}


def _figures(latency: Distribution) -> Figures:
    return {
        "latency_mean_s": rounded(latency.mean()),
        "latency_p95_s": rounded(latency.quantile(0.95)),
    }


def _cumulative(name: str, distribution: Distribution) -> Columns:
    values, counts = distribution.cells()
    shares = counts.cumsum() / max(1, counts.sum())
    return {name: values, "receptions": counts.astype(int), "cumulative_share": shares}
