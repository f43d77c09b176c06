"""The attributes of SUMO's <vehicle> elements, as columns."""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..poses import Column
from ..tables import Rejects, arrow, as_array, distinct, split_cells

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
    """The attributes of many elements. PyArrow splits runs of like lines at their quotes."""

    def __init__(self, entries: Sequence[Vehicles]) -> None:
        lengths = np.array([entry.length for entry in entries])
        firsts = np.array([entry.line for entry in entries]) - lengths.cumsum() + lengths
        self.lines = np.repeat(firsts, lengths) + np.arange(lengths.sum())
        groups = defaultdict(list)
        for number, entry in enumerate(entries):
            groups[tuple(entry.attributes) if entry.run else None].append(number)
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
        found[rows] = [single.get(name, "") for single in singles]
        for rows, table in self._tables:
            if name in table:
                texts, codes = distinct(table[name])
                found[rows] = np.array(texts, object)[codes]
        return found

    def numbers(self, name: str, rejects: Rejects, bad: Column) -> Column:
        """What is missing or no number is NaN. `bad` gets the rows that are unusable for it."""
        values, is_needed = np.full(len(self.lines), math.nan), name in ("x", "y")
        rows, singles = self._singles
        values[rows] = [_number(single[name]) if name in single else math.nan for single in singles]
        given = np.zeros(len(values), bool)
        given[rows] = [name in single for single in singles]
        for rows, table in self._tables:
            if name in table:
                given |= rows
                try:
                    values[rows] = as_array(table[name].cast("float64"), "f8")
                except arrow().core.ArrowInvalid:
                    values[rows] = list(map(_number, table[name].to_pylist()))
        unread = np.flatnonzero(~np.isfinite(values) & ~bad & (given | is_needed))
        texts = self.texts(name)[unread] if len(unread) else ()
        for row, text in zip(unread, texts, strict=True):
            if text or is_needed:
                why = (
                    f"the {name} {text!r} is no number" if text else f"the vehicle has no {name!r}"
                )
                rejects.add(int(self.lines[row]), why)
                bad[row] = True
        return np.where(np.isfinite(values), values, math.nan)


def _split(names: Sequence[str], text: str) -> dict[str, Any]:
    count = 2 * len(names) + 1
    cells = split_cells(text, count, range(1, count, 2), delimiter='"', quote_char=False)
    return dict(zip(names, cells.values(), strict=True))


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
