"""Bins of distance."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core import Floats, Rows, Table


class Bins:
    """Two more follow those up to `max_m`: `bins` for what is beyond, and then one for no pair."""

    bin_m: float
    max_m: float

    @cached_property
    def bins(self) -> int:
        return math.ceil(round(self.max_m / self.bin_m, 9))

    def edges(self, bins: Rows) -> dict[str, Table]:
        edges = np.minimum(np.arange(self.bins + 1) * self.bin_m, self.max_m)
        return {"from_m": edges[bins], "to_m": edges[bins + 1]}

    def bins_of(self, metres: Floats) -> Table:
        """A bin includes its far end, and NaN stands for no pair."""
        beyond, no_pair = metres > self.max_m, np.isnan(metres)
        numbers = metres / self.bin_m
        np.clip(np.ceil(numbers, out=numbers), 1, self.bins, out=numbers)
        numbers += beyond
        if no_pair.any():
            numbers[no_pair] = self.bins + 2
        bins: Table = numbers.astype(np.int16)
        bins -= 1
        return bins


@dataclass(frozen=True)
class HalfBins(Bins):
    """Two of these make a bin of the tables, and two lie around a named distance."""

    bin_m: float
    max_m: float
