"""What a chart shows. The same class serves the pages, a notebook and the figures of a paper."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core import Columns, Floats, Table, cell

MOST_LINES = 8


class Axis(NamedTuple):
    label: str  # with the unit
    factor: float = 1  # from a table's unit into the label's
    is_share: bool = False  # from 0 to 1, before the factor
    is_log: bool = False
    ticks: Sequence[str] = ()  # the names at 0, 1, ..., for what is no number
    limits: tuple[float, float] | None = None


class Line(NamedTuple):
    """Its values are in the units of the axes."""

    label: str
    x: Floats
    y: Floats
    bounds: tuple[Floats, Floats] | None = None
    style: int | None = None  # its place among the colours and markers, if not that in the chart

    @property
    def has_bounds(self) -> bool:
        return self.bounds is not None and bool(np.isfinite(self.bounds[0]).any())


class Column(NamedTuple):
    heading: str
    values: Table
    role: str  # x, y, low or high
    line: str = ""

    def text(self, row: int) -> str:
        value = self.values[row]
        return value if isinstance(value, str) else cell(float(value))


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line] = ()
    caption: str = ""
    legend: str = ""  # what the lines' labels are values of
    variants: int = 1  # so many lines in a row differ only in the last key, and share a colour
    bound_names: tuple[str, str] = ("95% from", "95% to")
    has_bars: bool = False  # in place of bands
    is_stepped: bool = False

    def x_values(self) -> Floats:
        """Return each x at which a line has a point."""
        values: Floats = np.unique(np.concatenate([line.x for line in self.lines]))
        return values.compress(np.isfinite(values))

    def columns(self) -> list[Column]:
        """Return the numbers that are drawn, with a row for each of `x_values`."""
        x = self.x_values()
        shown = np.array(self.x.ticks, object)[x.astype(int)] if self.x.ticks else x
        columns = [Column(self.x.label, shown, "x")]
        for line in self.lines:
            heading = f"{self.y.label}: {line.label}" if line.label else self.y.label
            parts = [(heading, line.y, "y")]
            if line.bounds and line.has_bounds:
                headings = [f"{heading}, {name}" for name in self.bound_names]
                parts += zip(headings, line.bounds, ("low", "high"), strict=True)
            for heading, values, role in parts:
                filled, known = np.full(len(x), np.nan), np.isfinite(line.x)
                filled[x.searchsorted(line.x[known])] = values[known]
                columns.append(Column(heading, filled, role, line.label))
        return columns

    def table(self) -> Columns:
        table: dict[str, Table] = {}
        for heading, values, _, _ in self.columns():
            while heading in table:
                heading += " "
            table[heading] = values
        return table


def x_axis(table: Columns) -> tuple[Axis, Floats]:
    """Return what a table's rows are plotted against."""
    if "from_m" in table:
        return Axis("distance (m)"), (table["from_m"] + table["to_m"]) / 2
    if "latency_s" in table:
        return Axis("latency (ms)"), table["latency_s"] * 1e3
    if "delay_s" in table:
        return Axis("time since it was raised (ms)", is_log=True), table["delay_s"] * 1e3
    return Axis("simulated time (s)"), table["time_s"]


def rows_with(table: Columns, column: str, *values: object) -> Columns:
    """Return the rows in which a column has one of these values."""
    rows = np.zeros(len(table[column]), bool)
    for value in values:
        rows |= table[column].astype(object) == value
    return {name: own[rows] for name, own in table.items()}


def until_level(lines: Sequence[Line]) -> list[Line]:
    """Cut lines off two points after the last change in any, so that the changes fill the axis."""
    x = np.unique(np.concatenate([line.x for line in lines]))
    changes = [line.x[np.diff(np.nan_to_num(line.y), prepend=0) != 0] for line in lines]
    if not len(changed := np.concatenate(changes)):
        return list(lines)
    end = x[min(len(x) - 1, int(x.searchsorted(changed.max())) + 2)]
    cut = []
    for line in lines:
        kept = line.x <= end
        bounds = line.bounds and (line.bounds[0][kept], line.bounds[1][kept])
        cut.append(line._replace(x=line.x[kept], y=line.y[kept], bounds=bounds))
    return cut


def is_wide(lines: Sequence[Line]) -> bool:
    """Tell whether the values span so much that they need a logarithmic axis."""
    values = np.concatenate([line.y for line in lines])
    values = values[np.isfinite(values)]
    return bool(len(values) and 0 < 30 * values.min() < values.max())
