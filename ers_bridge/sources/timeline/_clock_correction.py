"""Mends a trace whose clock was set on the way, as from 1970 to today."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from ...core import Counters
from ..poses import LEAP_NS, Block, Column, taken

_YEAR_NS = 365 * 86_400 * 10**9


class _Period(NamedTuple):
    first_ns: int
    last_ns: int
    interval_ns: int = 0

    def joined(self, other: _Period) -> _Period:
        first_ns, last_ns = min(self.first_ns, other.first_ns), max(self.last_ns, other.last_ns)
        return _Period(first_ns, last_ns, self.interval_ns or other.interval_ns)


class ClockCorrection:
    """Joins periods of stamps that are years apart: observe all, settle, then mend each block."""

    def __init__(self) -> None:
        self._years: dict[int, _Period] = {}
        self._shifts: list[tuple[_Period, int | None]] = []  # None leaves a period's rows out

    def observe(self, stamps: Column) -> None:
        stamps = np.unique(stamps)
        years, firsts = np.unique(stamps // _YEAR_NS, return_index=True)
        for year, own in zip(years.tolist(), np.split(stamps, firsts[1:]), strict=True):
            interval_ns = int(np.median(np.diff(own))) if len(own) > 1 else 0
            period = _Period(int(own[0]), int(own[-1]), interval_ns)
            self._years[year] = self._years.get(year, period).joined(period)

    def settle(self, counters: Counters) -> None:
        periods: list[_Period] = []
        for _, period in sorted(self._years.items()):
            if periods and period.first_ns - periods[-1].last_ns < LEAP_NS:
                period = periods.pop().joined(period)
            periods.append(period)
        lasting = [period for period in periods if period.first_ns < period.last_ns] or periods
        for period in periods:
            if period not in lasting:
                self._shifts.append((period, None))
                counters.note(
                    "stray_stamp",
                    f"the time {period.first_ns / 1e9:.3f} s is years from all others, so its rows"
                    " are left out. --times stamps keeps them",
                )
        shift_ns = 0
        for later, period in itertools.pairwise(reversed(lasting)):
            interval_ns = period.interval_ns or later.interval_ns or 1
            shift_ns += later.first_ns - period.last_ns - interval_ns
            self._shifts.append((period, shift_ns))
            counters.note(
                "clock_set",
                f"the times leap from {period.last_ns / 1e9:.3f} s to {later.first_ns / 1e9:.3f} s,"
                " as when a clock is set. The earlier rows are moved up to the later ones;"
                " --times stamps leaves them",
            )

    def mended(self, block: Block) -> Block:
        stamps = block["stamp"]
        kept, shifted = np.ones(len(stamps), bool), stamps.copy()
        for period, shift_ns in self._shifts:
            rows = (stamps >= period.first_ns) & (stamps <= period.last_ns)
            shifted[rows] += shift_ns or 0
            kept[rows] = shift_ns is not None
        return taken(block | {"stamp": shifted}, kept) if self._shifts else block
