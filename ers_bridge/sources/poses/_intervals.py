"""Tells gaps and bursts from a vehicle's own sampling interval."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ._blocks import Column, TrackState

SHORTEST_GAP_NS = 3_000_000_000
LONGEST_BURST_NS = 50_000_000
_INTERVALS_IN_A_GAP = 10
_BURSTS_IN_AN_INTERVAL = 5
_TOTALS = ("logs", "count", "short_ns", "short_count")


class SamplingIntervals:
    """Sums up intervals: one source's as numbers, or those of many vehicles as columns."""

    def __init__(self, totals: Any = (0.0, 0, 0, 0)) -> None:
        self._logs, self._count, self._short_ns, self._short_count = totals

    def add(self, interval_ns: int) -> None:
        if interval_ns > 0:
            self._logs += math.log(interval_ns)
            self._count += 1
            if interval_ns <= SHORTEST_GAP_NS:
                self._short_ns += interval_ns
                self._short_count += 1

    @staticmethod
    def add_block(state: TrackState, intervals_ns: Column, where: Column) -> None:
        short = where & (intervals_ns <= SHORTEST_GAP_NS)
        ones = np.ones_like(intervals_ns)
        state.add("logs", np.log(np.maximum(intervals_ns, 1)), where)
        state.add("count", ones, where)
        state.add("short_ns", intervals_ns, short)
        state.add("short_count", ones, short)

    @classmethod
    def of(cls, state: TrackState, vehicles: Column) -> SamplingIntervals:
        return cls([state.kept(name, 0)[vehicles] for name in _TOTALS])

    @classmethod
    def of_all(cls, intervals_ns: Column) -> SamplingIntervals:
        sampling = cls()
        for interval_ns in intervals_ns.tolist():
            sampling.add(interval_ns)
        return sampling

    def is_gap(self, interval_ns: Any, *, counted: bool = False) -> Any:
        """Compare with the geometric mean of the other intervals, which a few gaps hardly move.

        `counted` says that this interval is among those that were added.
        """
        long = interval_ns > SHORTEST_GAP_NS
        if long is False:
            return False
        own = np.log(np.maximum(interval_ns, 1))
        logs, count = (self._logs - own, self._count - 1) if counted else (self._logs, self._count)
        # The margin keeps exactly ten intervals on the safe side of the rounding.
        return long & (count > 0) & ((own - math.log(_INTERVALS_IN_A_GAP) - 1e-9) * count > logs)

    def is_burst(self, interval_ns: Any) -> Any:
        brief = interval_ns * 1.0 * _BURSTS_IN_AN_INTERVAL * self._short_count < self._short_ns
        return (interval_ns < LONGEST_BURST_NS) & brief
