"""Where the stations are, and the bins of the distances between them."""

from __future__ import annotations

import numpy as np

from ..channel import why_not_compiled
from ..core import Floats, Rows, Table
from ..radio import distances, nearby
from ._bins import Bins


class Places:
    """A station with no position has NaN, as has an extra last column for any higher number."""

    def __init__(self, stations: Table, bins: Bins) -> None:
        self._bins = bins
        self.xyz = np.full((3, int(stations["station"].max(initial=-1)) + 2), np.nan)
        self.xyz[:, stations["station"]] = stations["place"].T

    def of(self, stations: Table) -> Floats:
        """Return x, y and z along the first axis."""
        return self.xyz.take(stations, axis=1, mode="clip")

    def distances_m(self, senders: Table, receivers: Table) -> Floats:
        return distances(self.of(senders), self.of(receivers))

    def bins_of_runs(self, senders: Table, lengths: Rows, receivers: Table) -> Table:
        """Each sender has as many receivers in a row as its length says."""
        return self._bins.bins_of(self.distances_m(np.repeat(senders, lengths), receivers))

    def broadcast_pairs(self, senders: Table) -> Table:
        """Count the pairs in each bin that the broadcasts of these senders have."""
        last = self.xyz.shape[1] - 1
        return self._pairs(np.bincount(senders.clip(max=last), minlength=last + 1))

    def _pairs(self, broadcasts: Rows) -> Table:
        bins, placed = self._bins, ~np.isnan(self.xyz[0])
        others, total = self.xyz.compress(placed, axis=1), np.zeros(bins.bins + 2, np.int64)
        for count in np.unique(broadcasts[placed & (broadcasts > 0)]):
            here = self.xyz.compress(placed & (broadcasts == count), axis=1)
            found = np.zeros_like(total)
            for _, _, metres in nearby(here, others, bins.max_m):
                found += np.bincount(bins.bins_of(metres).ravel(), minlength=len(found))
            found[bins.bins] = here.shape[1] * others.shape[1] - found[: bins.bins].sum()
            found[0] -= here.shape[1]  # each was paired with itself too
            total += count * found
        return total


class CompiledPlaces(Places):
    """The same, several times as fast."""

    def bins_of_runs(self, senders: Table, lengths: Rows, receivers: Table) -> Table:
        from ers_bridge._native import bins_of_runs

        runs = np.column_stack([senders, lengths]).astype(np.int64).tobytes()
        rows = np.ascontiguousarray(receivers, np.int32).tobytes()
        return np.frombuffer(bins_of_runs(self._bins, self.xyz.tobytes(), runs, rows), np.int16)

    def _pairs(self, broadcasts: Rows) -> Table:
        from ers_bridge._native import broadcast_pairs

        counts = broadcasts.astype(np.int64).tobytes()
        return np.frombuffer(broadcast_pairs(self._bins, self.xyz.tobytes(), counts), np.int64)


def fastest_places() -> type[Places]:
    return Places if why_not_compiled() else CompiledPlaces
