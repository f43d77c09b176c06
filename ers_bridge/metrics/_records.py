"""What behaviours record: written as it comes, and summed up over time."""

from __future__ import annotations

import csv
import io
import math
import shutil
import tempfile
from collections.abc import Mapping
from typing import Any, TextIO

import numpy as np

from ..core import BridgeError, Columns, guarded, log, rounded
from ..engine import ENDLESS_NS
from ..ers import seconds
from ..vehicles import Record
from ._joined import JoinedTable
from ._metric import Context, Metric

_MOST_NAMES = 100  # more are in the file, but not summed up
_MOST_TAGS = 100
_POINTS = 300
_COLUMNS = {"time_s": "number", "vehicle": "text", "name": "text", "value": "number"}


class Records(Metric):
    """`file` must be readable too: its head is written again if there were tags."""

    def __init__(self, context: Context, duration_ns: int, file: TextIO | None = None) -> None:
        super().__init__(context)
        self._file = file
        if file:
            csv.writer(file).writerow(_COLUMNS)
        self._tags: dict[str, str] = {}  # "text" if any of a tag's values is one, or "number"
        self._width_ns = duration_ns // _POINTS + 1 if duration_ns < ENDLESS_NS else seconds(1)
        # By name and slice of time: the count, the sums of times and values, the least and most.
        self._slices: dict[str, dict[int, list[float]]] = {}
        self._too_many = False

    def add(self, table: JoinedTable) -> None:
        rows = list(map(self._row, table.records))
        if self._file:
            csv.writer(self._file).writerows(rows)
        for record in table.records:
            time_ns, _, name, value = record[:4]
            if math.isfinite(value) and (slices := self._slices_of(name)) is not None:
                sums = slices.setdefault(time_ns // self._width_ns, [0, 0, 0, value, value])
                sums[:3] = sums[0] + 1, sums[1] + time_ns / 1e9, sums[2] + value
                sums[3:] = min(sums[3], value), max(sums[4], value)

    def finish(self) -> None:
        """Give every row every tag's column."""
        if not (self._file and self._tags):
            return
        head = [*_COLUMNS, *map(guarded, self._tags)]
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", newline="") as copy:
            self._file.seek(0)
            self._file.readline()
            shutil.copyfileobj(self._file, copy)
            copy.seek(0)
            self._file.seek(0)
            self._file.truncate(0)
            writer = csv.writer(self._file)
            writer.writerow(head)
            writer.writerows(row + [""] * (len(head) - len(row)) for row in csv.reader(copy))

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
        return {"metrics": figures, "tags": self._tags} if self._tags else {"metrics": figures}

    def _row(self, record: Record) -> list[Any]:
        row = [record[0] / 1e9, guarded(record[1]), guarded(record[2]), record[3]]
        if len(record) == 4:
            return row
        tags = record[4]
        for name, value in tags.items():
            self._tags[name] = "text" if isinstance(value, str) else self._tags.get(name, "number")
        if len(self._tags) > _MOST_TAGS:
            raise BridgeError(
                "behaviour",
                f"record() got more than {_MOST_TAGS} different tags, such as {name!r}. Each is a"
                " column, so put what varies into a tag's value",
            )
        values = map(tags.get, self._tags)
        return row + [guarded(value) if isinstance(value, str) else value for value in values]

    def _slices_of(self, name: str) -> dict[int, list[float]] | None:
        if name in self._slices or len(self._slices) < _MOST_NAMES:
            return self._slices.setdefault(name, {})
        if not self._too_many:
            self._too_many = True
            log.warning("metrics.csv has more than %d names; only those are summed up", _MOST_NAMES)
        return None


def read_records(text: str, tags: Mapping[str, str]) -> Columns:
    """Return the columns of metrics.csv. `tags` are the summary's. A missing number is NaN."""
    _, *rows = csv.reader(io.StringIO(text, newline=""))
    columns = {}
    for number, (name, kind) in enumerate({**_COLUMNS, **tags}.items()):
        if kind == "text":
            columns[name] = np.array([row[number].removeprefix("'") for row in rows], object)
        else:
            columns[name] = np.array([row[number] or "nan" for row in rows], float)
    return columns
