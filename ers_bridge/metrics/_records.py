"""What behaviours record: written as it comes, and summed up over time."""

from __future__ import annotations

import csv
import math
from typing import Any, TextIO

import numpy as np

from ..core import Columns, guarded, log, rounded
from ..engine import ENDLESS_NS
from ..ers import seconds
from ._joined import JoinedTable
from ._metric import Context, Metric

_MOST_NAMES = 100  # more are in the file, but not summed up
_POINTS = 300


class Records(Metric):
    def __init__(self, context: Context, duration_ns: int, file: TextIO | None = None) -> None:
        super().__init__(context)
        self._writer = csv.writer(file) if file else None
        if self._writer:
            self._writer.writerow(("time_s", "vehicle", "name", "value"))
        self._width_ns = duration_ns // _POINTS + 1 if duration_ns < ENDLESS_NS else seconds(1)
        # By name and slice of time: the count, the sums of times and values, the least and most.
        self._slices: dict[str, dict[int, list[float]]] = {}
        self._too_many = False

    def add(self, table: JoinedTable) -> None:
        if self._writer:
            self._writer.writerows(
                (time_ns / 1e9, guarded(vehicle), guarded(name), value)
                for time_ns, vehicle, name, value in table.records
            )
        for time_ns, _, name, value in table.records:
            if math.isfinite(value) and (slices := self._slices_of(name)) is not None:
                sums = slices.setdefault(time_ns // self._width_ns, [0, 0, 0, value, value])
                sums[:3] = sums[0] + 1, sums[1] + time_ns / 1e9, sums[2] + value
                sums[3:] = min(sums[3], value), max(sums[4], value)

    def over_time(self) -> dict[str, Columns]:
        tables: dict[str, Columns] = {}
        for name, slices in self._slices.items():
            counts, times, sums, least, most = np.array(list(slices.values())).T
            table = {"time_s": times / counts, "count": counts.astype(int), "mean": sums / counts}
            tables[name] = table | {"min": least, "max": most}
        return tables

    def headline(self) -> dict[str, Any]:
        figures = {
            name: {
                "count": int(table["count"].sum()),
                "mean": rounded(np.average(table["mean"], weights=table["count"])),
                "min": float(table["min"].min()),
                "max": float(table["max"].max()),
            }
            for name, table in self.over_time().items()
        }
        return {"metrics": figures}

    def _slices_of(self, name: str) -> dict[int, list[float]] | None:
        if name in self._slices or len(self._slices) < _MOST_NAMES:
            return self._slices.setdefault(name, {})
        if not self._too_many:
            self._too_many = True
            log.warning("metrics.csv has more than %d names; only those are summed up", _MOST_NAMES)
        return None
