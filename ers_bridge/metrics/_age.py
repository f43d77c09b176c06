"""The age of information and the gap between receptions, for each sender and receiver."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

import numpy as np

from ..core import Columns, Table, rounded
from ..radio import NEIGHBOUR_MEMORY_NS
from ._distribution import Distribution
from ._joined import JoinedTable
from ._metric import Context, Metric

# Each block of senders is worked on apart, so that its columns fit in the processor's cache.
_BLOCK_BITS = 7

_LEAST_AT_ONCE = 50_000
_COLUMNS = ("gaps", "age_mean_s", "age_p95_s", "gap_mean_s", "gap_p95_s")


class _Block:
    """Columns of key, time, time made and bin: each pair's last reception, and the new ones."""

    def __init__(self) -> None:
        self.parts: list[tuple[Table, ...]] = []
        self.known = self.rows = 0


class Age(Metric):
    """Between two receptions, the age of the newest message rises evenly. It is averaged over time.

    Such a stretch counts for the bin of the reception that ends it.
    """

    table_names = ("age",)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._bins = bins = self.measure.bins
        self._blocks: defaultdict[int, _Block] = defaultdict(_Block)
        self._gaps, self._starts, self._ends = (Distribution(bins) for _ in range(3))
        self._areas = np.zeros(bins)  # under the age's curve, in square nanoseconds

    def add(self, table: JoinedTable) -> None:
        if not (receptions := table.receptions):
            return
        starts, lengths = receptions.runs
        senders, made_ns = receptions.of_runs("sender"), receptions.of_runs("made_ns")
        times_ns, blocks = receptions["time_ns"][starts], senders >> _BLOCK_BITS
        order = blocks.argsort(kind="stable")
        for runs in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1):
            counts = lengths[runs]
            rows = np.repeat(starts[runs] - counts.cumsum() + counts, counts)
            rows += np.arange(len(rows))
            who, when, made = (np.repeat(row[runs], counts) for row in (senders, times_ns, made_ns))
            self._add_block(who, receptions["station"][rows], when, made, receptions.bins[rows])

    def tables(self) -> dict[str, Columns]:
        figures = np.reshape([self._figures(slice(n, n + 1)) for n in range(self._bins)], (-1, 5))
        used = np.flatnonzero(figures[:, 0])
        table = self.measure.edges(used) | dict(zip(_COLUMNS, figures[used].T, strict=True))
        return {"age": table | {"gaps": table["gaps"].astype(int)}}

    def headline(self) -> dict[str, Any]:
        return dict(zip(_COLUMNS[1:], map(rounded, self._figures(slice(None))[1:]), strict=True))

    def _add_block(
        self, senders: Table, receivers: Table, times_ns: Table, made_ns: Table, bins: Table
    ) -> None:
        """Take receptions from one block of senders, in order of time."""
        block = self._blocks[int(senders[0]) >> _BLOCK_BITS]
        keys = (senders.astype(np.int64) & (2**_BLOCK_BITS - 1)) << 24 | receivers
        block.parts.append((keys, times_ns, made_ns, bins))
        block.rows += len(keys)
        if block.rows > 2 * block.known + _LEAST_AT_ONCE or len(block.parts) > 1000:
            self._work_off(block)

    def _figures(self, bins: slice) -> tuple[float, ...]:
        """Return the number of gaps, and the mean and 95th percentile of the age and of the gap."""
        for block in self._blocks.values():
            if block.rows > block.known:
                self._work_off(block)
        gaps, counts = self._gaps.cells(bins)
        if not (total_s := float(gaps @ counts)):
            return counts.sum(), *[math.nan] * 4
        # The time spent below an age is a sum of ramps: each stretch adds one from its first age
        # on, and takes it off again from its last.
        (starts, rises), (ends, falls) = self._starts.cells(bins), self._ends.cells(bins)
        ages = np.concatenate([starts, ends])
        order = ages.argsort(kind="stable")
        slopes = np.concatenate([rises, -falls])[order].cumsum().clip(0)
        below = np.concatenate([[0], (slopes[:-1] * np.diff(ages[order])).cumsum()])
        return (
            counts.sum(),
            float(self._areas[bins].sum()) / 1e18 / total_s,
            float(np.interp(0.95 * below[-1], below, ages[order])),
            self._gaps.mean(bins),
            self._gaps.quantile(0.95, bins),
        )

    def _work_off(self, block: _Block) -> None:
        keys, times, made, bins = map(np.concatenate, zip(*block.parts, strict=True))
        # Sorting keys that end in their row is much quicker than a stable argsort.
        packed = np.sort(keys << 32 | np.arange(len(keys)))
        keys, order = packed >> 32, packed & 0xFFFFFFFF
        times, made, bins = times.take(order), made.take(order), bins.take(order)
        gaps = np.diff(times)
        follows = (keys[1:] == keys[:-1]) & (gaps <= NEIGHBOUR_MEMORY_NS)
        # A message that arrives after a newer one does not make the age higher.
        while len(late := np.flatnonzero(follows & (made[1:] < made[:-1]))):
            made[late + 1] = made[late]

        rows = np.flatnonzero(follows & (bins[1:] < self._bins))
        groups, lengths = bins[1:].take(rows), gaps.take(rows).astype(float)
        starts = (times - made).take(rows).astype(float)
        self._gaps.add(lengths, groups)
        self._starts.add(starts, groups)
        self._ends.add(starts + lengths, groups)
        self._areas += np.bincount(groups, lengths * (starts + lengths / 2), self._bins)

        last = np.flatnonzero(np.append(keys[1:] != keys[:-1], True))
        last = last[times[last] >= times.max() - NEIGHBOUR_MEMORY_NS]
        block.parts = [(keys[last], times[last], made[last], bins[last])]
        block.known = block.rows = len(last)
