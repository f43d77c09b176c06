"""Mends a trace whose clock was set on the way, as from 1970 to today."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from ...core import Counters
from ..poses import LEAP_NS, Block, Column, taken

_YEAR_NS = 365 * 86_400 * 10**9


class _Era(NamedTuple):
    first_ns: int
    last_ns: int
    interval_ns: int = 0

    def joined(self, other: _Era) -> _Era:
        first_ns, last_ns = min(self.first_ns, other.first_ns), max(self.last_ns, other.last_ns)
        return _Era(first_ns, last_ns, self.interval_ns or other.interval_ns)


class Eras:
    """Observe all stamps, settle, and then mend each block."""

    def __init__(self) -> None:
        self._years: dict[int, _Era] = {}
        self._shifts: list[tuple[_Era, int | None]] = []  # None leaves an era's rows out

    def observe(self, stamps: Column) -> None:
        stamps = np.unique(stamps)
        years, firsts = np.unique(stamps // _YEAR_NS, return_index=True)
        for year, own in zip(years.tolist(), np.split(stamps, firsts[1:]), strict=True):
            era = _Era(
                int(own[0]), int(own[-1]), int(np.median(np.diff(own))) if own[1:].size else 0
            )
            self._years[year] = self._years.get(year, era).joined(era)

    def settle(self, counters: Counters) -> None:
        eras: list[_Era] = []
        for _, era in sorted(self._years.items()):
            if eras and era.first_ns - eras[-1].last_ns < LEAP_NS:
                era = eras.pop().joined(era)
            eras.append(era)
        lasting = [era for era in eras if era.first_ns < era.last_ns] or eras
        for era in eras:
            if era not in lasting:
                self._shifts.append((era, None))
                counters.note(
                    "stray_stamp",
                    f"the time {era.first_ns / 1e9:.3f} s is years from all others, so its rows"
                    " are left out. --times stamps keeps them",
                )
        shift_ns = 0
        for later, era in itertools.pairwise(reversed(lasting)):
            shift_ns += later.first_ns - era.last_ns - (era.interval_ns or later.interval_ns or 1)
            self._shifts.append((era, shift_ns))
            counters.note(
                "clock_set",
                f"the times leap from {era.last_ns / 1e9:.3f} s to {later.first_ns / 1e9:.3f} s,"
                " as when a clock is set. The earlier rows are moved up to the later ones;"
                " --times stamps leaves them",
            )

    def mended(self, block: Block) -> Block:
        stamps = block["stamp"]
        kept, shifted = np.ones(len(stamps), bool), stamps.copy()
        for era, shift_ns in self._shifts:
            rows = (stamps >= era.first_ns) & (stamps <= era.last_ns)
            shifted[rows] += shift_ns or 0
            kept[rows] = shift_ns is not None
        return taken(block | {"stamp": shifted}, kept) if self._shifts else block
