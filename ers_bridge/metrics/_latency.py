"""The time from the hand-over to the sender's radio until the arrival."""

from __future__ import annotations

from typing import Any

from ..core import Columns, rounded
from ._distribution import Distribution
from ._joined import JoinedTable
from ._metric import Context, Metric


class Latency(Metric):
    """With step timing, it also has the delay before the hand-over."""

    table_names = ("latency",)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._latency, self._sending_delay = Distribution(), Distribution()

    def add(self, table: JoinedTable) -> None:
        if not (receptions := table.receptions):
            return
        (starts, lengths), air_ns = receptions.runs, receptions.of_runs("air_ns")
        counts = lengths * receptions.measured_runs
        self._latency.add((receptions["time_ns"][starts] - air_ns).astype(float), counts=counts)
        if not self.context.timing.is_exact:
            delays_ns = air_ns - receptions.of_runs("made_ns")
            self._sending_delay.add(delays_ns.astype(float), counts=counts)

    def tables(self) -> dict[str, Columns]:
        return {
            "latency": _cumulative("latency_s", self._latency),
            "sending_delay": _cumulative("delay_s", self._sending_delay),
        }

    def headline(self) -> dict[str, Any]:
        return {
            "latency_mean_s": rounded(self._latency.mean()),
            "latency_p95_s": rounded(self._latency.quantile(0.95)),
        }


def _cumulative(name: str, distribution: Distribution) -> Columns:
    values, counts = distribution.cells()
    shares = counts.cumsum() / max(1, counts.sum())
    return {name: values, "receptions": counts.astype(int), "cumulative_share": shares}
