"""What behaviours record: written as it comes, and summed up over time."""

from __future__ import annotations

import csv
import math
from typing import Any, TextIO

import numpy as np

from ..core import Columns, guarded, log, rounded
from ..ers import seconds
from ..vehicles import ENDLESS_NS, Record

_MOST_NAMES = 100  # more are in the file, but not summed up
_POINTS = 300


class Records:
    def __init__(self, file: TextIO, duration_ns: int) -> None:
        self._writer = csv.writer(file)
        self._writer.writerow(("time_s", "vehicle", "name", "value"))
        self._width_ns = duration_ns // _POINTS + 1 if duration_ns < ENDLESS_NS else seconds(1)
        # By name and slice of time: the count, the sums of times and values, the least and most.
        self._slices: dict[str, dict[int, list[float]]] = {}
        self._too_many = False

    def add(self, records: list[Record]) -> None:
        self._writer.writerows(
            (time_ns / 1e9, guarded(vehicle), guarded(name), value)
            for time_ns, vehicle, name, value in records
        )
        for time_ns, _, name, value in records:
            if math.isfinite(value) and (slices := self._slices_of(name)) is not None:
                one = slices.setdefault(time_ns // self._width_ns, [0, 0, 0, value, value])
                one[:3] = one[0] + 1, one[1] + time_ns / 1e9, one[2] + value
                one[3:] = min(one[3], value), max(one[4], value)

    def over_time(self) -> dict[str, Columns]:
        tables: dict[str, Columns] = {}
        for name, slices in self._slices.items():
            counts, times, sums, least, most = np.array(list(slices.values())).T
            tables[name] = {"time_s": times / counts, "count": counts.astype(int)} | {
                "mean": sums / counts,
                "min": least,
                "max": most,
            }
        return tables

    def summary(self) -> dict[str, Any]:
        return {
            name: {
                "count": int(table["count"].sum()),
                "mean": rounded(np.average(table["mean"], weights=table["count"])),
                "min": float(table["min"].min()),
                "max": float(table["max"].max()),
            }
            for name, table in self.over_time().items()
        }

    def _slices_of(self, name: str) -> dict[int, list[float]] | None:
        if name in self._slices or len(self._slices) < _MOST_NAMES:
            return self._slices.setdefault(name, {})
        if not self._too_many:
            self._too_many = True
            log.warning("metrics.csv has more than %d names; only those are summed up", _MOST_NAMES)
        return None
