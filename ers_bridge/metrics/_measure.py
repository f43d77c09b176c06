"""The keys under `measure`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core import BOX, Floats, Rows, SettingsTable, Table, is_inside, setting
from ..ers import seconds

_DISTANCE = {"type": "number", "minimum": 1e-3, "maximum": 1e9}
_DISTANCES = {"type": "array", "items": _DISTANCE, "minItems": 1, "maxItems": 8}


@dataclass(frozen=True)
class Measure(SettingsTable):
    """What is measured, and the bins of distance.

    Two more bins follow those: `bins` for what is beyond `max_m`, and `bins + 1` for no pair.
    """

    after_s: float | None = setting(
        None,
        "Measure from this time on, whatever the warm-up and the run's length.",
        limits=(0, 1e7),
    )
    warm_up_s: float | None = setting(
        None,
        "The time that the run takes to settle, which is left out; if none, what the radio and"
        " the congestion control need.",
        limits=(0, 1e7),
    )
    senders_within: Sequence[float] = setting(
        [], "[XMIN, YMIN, XMAX, YMAX]. Only senders inside it are measured.", shape=BOX
    )
    bin_m: float = setting(25.0, "The width of a distance bin.", limits=(1e-3, 1e9))
    max_m: float = setting(1000.0, "The bins reach to here.", limits=(1e-3, 1e9))
    at_m: Sequence[float] = setting(
        [100.0, 300.0, 500.0],
        "The distances at which the summary gives delivery, age and awareness.",
        shape=_DISTANCES,
    )
    stale_after_s: float = setting(
        1.1, "A link is stale while its age is above this.", limits=(1e-6, 1e7)
    )
    known_for_s: float = setting(
        1.1, "For awareness: how long a CAM or a CPM counts.", limits=(0.01, 10)
    )
    pairs: bool = setting(False, "Write packets.parquet and pairs.parquet.")

    @property
    def after_ns(self) -> int:
        return seconds(self.after_s or 0)

    @cached_property
    def named_m(self) -> dict[str, float]:
        """The distances of `at_m`, by their names in the summary's keys."""
        return {f"{metres:g}m": float(metres) for metres in sorted(self.at_m)}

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

    def includes(self, places: Floats) -> Table:
        """Tell which senders are measured, from their x and y along the first axis."""
        if not self.senders_within:
            return np.ones(places.shape[1], bool)
        return is_inside(self.senders_within, places[0], places[1])
