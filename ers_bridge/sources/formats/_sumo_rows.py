"""The attributes of SUMO's <vehicle> elements, as columns."""

from __future__ import annotations

import functools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..poses import Column
from ..tables import Rejects, arrow, as_array, distinct

# What an XML parser hands on unchanged.
_PLAIN_VALUE = '"[ !#-%(-;=?-~]*"'


class Vehicles(NamedTuple):
    """One element, or a run of lines like it."""

    line: int
    attributes: dict[str, str]  # of the first
    run: str = ""
    length: int = 1


def is_uniform(run: str) -> bool:
    """Tell whether these lines differ only in their attributes' values."""
    return bool(_lines_like(tuple(run[: run.index("\n") + 1].split('"')[::2])).fullmatch(run))


@functools.lru_cache(maxsize=100)
def _lines_like(between: tuple[str, ...]) -> re.Pattern[str]:
    frame = "".join(between)
    if frame.count("<") != 1 or frame.count(">") != 1 or "'" in frame or not frame.endswith("\n"):
        return re.compile("")
    return re.compile(f"(?:{_PLAIN_VALUE.join(map(re.escape, between))})+")


class VehicleColumns:
    """To PyArrow, a run is a table whose separator is the quote."""

    def __init__(self, entries: Sequence[Vehicles]) -> None:
        lengths = np.array([one.length for one in entries])
        firsts = np.array([one.line for one in entries]) - lengths.cumsum() + lengths
        self.lines = np.repeat(firsts, lengths) + np.arange(lengths.sum())
        groups = defaultdict(list)
        for number, one in enumerate(entries):
            groups[tuple(one.attributes) if one.run else None].append(number)
        owners = np.repeat(np.arange(len(entries)), lengths)
        singles = groups.pop(None, [])
        self._singles = np.isin(owners, singles), [entries[n].attributes for n in singles]
        self._tables = [
            (np.isin(owners, own), _split(names or (), "".join(entries[n].run for n in own)))
            for names, own in groups.items()
        ]

    def texts(self, name: str) -> Column:
        found = np.full(len(self.lines), "", object)
        rows, singles = self._singles
        found[rows] = [one.get(name, "") for one in singles]
        for rows, table in self._tables:
            if name in table:
                texts, codes = distinct(table[name])
                found[rows] = np.array(texts, object)[codes]
        return found

    def numbers(self, name: str, rejects: Rejects, bad: Column) -> Column:
        """What is missing or no number is NaN. `bad` gets the rows that are unusable for it."""
        values, is_needed = np.full(len(self.lines), math.nan), name in ("x", "y")
        rows, singles = self._singles
        values[rows] = [_number(one[name]) if name in one else math.nan for one in singles]
        given = np.zeros(len(values), bool)
        given[rows] = [name in one for one in singles]
        for rows, table in self._tables:
            if name in table:
                given |= rows
                try:
                    values[rows] = as_array(table[name].cast("float64"), "f8")
                except arrow().core.ArrowInvalid:
                    values[rows] = list(map(_number, table[name].to_pylist()))
        doubtful = np.flatnonzero(~np.isfinite(values) & ~bad & (given | is_needed))
        for row, text in zip(
            doubtful, self.texts(name)[doubtful] if len(doubtful) else (), strict=True
        ):
            if text or is_needed:
                why = (
                    f"the {name} {text!r} is no number" if text else f"the vehicle has no {name!r}"
                )
                rejects.add(int(self.lines[row]), why)
                bad[row] = True
        return np.where(np.isfinite(values), values, math.nan)


def _split(names: Sequence[str], text: str) -> dict[str, Any]:
    columns = [str(number) for number in range(2 * len(names) + 1)]
    places = dict(zip(names, columns[1::2], strict=True))
    table = arrow().csv.read_csv(
        arrow().core.py_buffer(text.encode()),
        arrow().csv.ReadOptions(use_threads=False, block_size=4 * len(text), column_names=columns),
        arrow().csv.ParseOptions(delimiter='"', quote_char=False),
        arrow().csv.ConvertOptions(
            column_types=dict.fromkeys(columns, "string"), include_columns=columns[1::2]
        ),
    )
    return {name: table[column].combine_chunks() for name, column in places.items()}


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
