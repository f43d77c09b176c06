"""Distributions of durations in a fixed amount of memory."""

from __future__ import annotations

import math

import numpy as np

from ..core import Floats, Table

# A cell is the top 16 bits of a float32, so it is at most 0.8% wide. They reach from 16 µs to 17 s.
_FIRST, _LAST = (np.array([2.0**14, 2.0**34], np.float32).view(np.int32) >> 16).tolist()
_CELLS = _LAST - _FIRST + 1


class Distribution:
    """Counts nanoseconds by group. The values in one cell are taken to be their mean."""

    def __init__(self, groups: int = 1) -> None:
        self._counts = np.zeros(groups * _CELLS)
        self._sums = np.zeros(groups * _CELLS)

    def add(self, values_ns: Floats, groups: Table | int = 0, counts: Table | None = None) -> None:
        cells = np.clip(values_ns.astype(np.float32).view(np.int32) >> 16, _FIRST, _LAST)
        cells = cells + (np.multiply(groups, _CELLS, dtype=np.intp) - _FIRST)
        sums = np.bincount(cells, values_ns if counts is None else values_ns * counts)
        self._sums[: len(sums)] += sums
        self._counts[: len(sums)] += np.bincount(cells, counts)

    def cells(self, groups: slice = slice(None)) -> tuple[Floats, Floats]:
        """Return the values in seconds, in rising order, and how often each occurred."""
        counts, sums = (
            column.reshape(-1, _CELLS)[groups].sum(axis=0) for column in (self._counts, self._sums)
        )
        used = counts > 0
        return sums[used] / counts[used] / 1e9, counts[used]

    def mean(self, groups: slice = slice(None)) -> float:
        values, counts = self.cells(groups)
        return float(np.average(values, weights=counts)) if len(values) else math.nan

    def quantile(self, share: float, groups: slice = slice(None)) -> float:
        """Return the least value that at least this share of the values do not exceed."""
        values, counts = self.cells(groups)
        if not len(values):
            return math.nan
        return float(values[counts.cumsum().searchsorted(share * counts.sum())])
