"""A figure that compares settings, at the size and in the style of a journal."""

from __future__ import annotations

import io
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..core import Floats
from ._charts import COLOURS, DASHES, literal, styled

MOST_LINES = 8
COLUMN_MM = 88.9  # of IEEE's journals

# Each line has a marker of its own, so that colour tells nothing that grey would lose.
_MARKERS = "os^Dv<>P"
_PRINT = {
    "font.size": 8,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "lines.markeredgewidth": 0.7,
    "axes.linewidth": 0.6,
    "grid.linewidth": 0.4,
    "pdf.fonttype": 42,  # publishers refuse Matplotlib's default, Type 3
}
_NO_DATES = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Quantity(NamedTuple):
    label: str
    factor: float = 1  # into the label's unit
    is_share: bool = False


class Line(NamedTuple):
    label: str
    x: Floats
    y: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Comparison:
    name: str
    title: str
    table: str  # the file that has its numbers
    x_label: str
    y: Quantity
    lines: Sequence[Line] = ()
    legend: str = ""  # what the lines' labels are values of
    variants: int = 1  # so many lines in a row differ only in the last key, and share a colour
    has_bars: bool = False  # in place of bands
    ticks: Sequence[str] = ()  # the names at x = 0, 1, ..., for a key that is no number
    is_log: bool = False  # the x axis is logarithmic

    def draw(self, kind: str, width_mm: float = COLUMN_MM) -> bytes:
        from matplotlib.figure import Figure

        width, file = width_mm / 25.4, io.BytesIO()
        labels = [literal(line.label, 70) for line in self.lines if line.label]
        title = textwrap.fill(literal(self.legend, 120), int(15 * width))
        columns = max(1, min(4, int(15 * width / (max(map(len, labels), default=0) + 9))))
        rows = math.ceil(len(labels) / columns) + len(title.splitlines()) if labels else 0
        with styled(_PRINT):
            legend_height = 0.165 * rows + 0.1 if rows else 0
            height = min(0.66 * width, 2.9) + legend_height
            figure = Figure(figsize=(width, height))
            axes = figure.add_subplot()
            handles = [self._line(axes, number) for number in range(len(self.lines))]
            self._label(axes, width)
            if labels:
                figure.legend(
                    handles,
                    labels,
                    loc="upper center",
                    ncol=columns,
                    title=title or None,
                    labelspacing=0.35,
                    columnspacing=1.2,
                    handlelength=2.6,
                    borderaxespad=0.1,
                )
            figure.tight_layout(pad=0.4, rect=(0, 0, 1, 1 - legend_height / height))
            figure.savefig(file, format=kind, dpi=600, metadata=_NO_DATES.get(kind))
        return file.getvalue()

    def _line(self, axes: Any, number: int) -> Any:
        _, x, y, low, high = self.lines[number]
        group, variant = divmod(number, self.variants)
        colour = COLOURS[group % len(COLOURS)]
        if self.ticks:
            x = x + 0.5 * ((number + 0.5) / len(self.lines) - 0.5)
        if self.has_bars:
            axes.errorbar(x, y, (y - low, high - y), fmt="none", color=colour, capsize=1.5, lw=0.7)
        else:
            axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        every = 1 if self.has_bars else len(x) // 9 + 1
        dashes = DASHES[(variant if self.variants > 1 else number) % len(DASHES)]
        return axes.plot(
            x,
            y,
            color=colour,
            linestyle="none" if self.ticks else dashes,
            marker=_MARKERS[number],
            markerfacecolor="white" if variant % 2 else colour,
            markevery=(number % every, every),
        )[0]

    def _label(self, axes: Any, width: float) -> None:
        axes.set(xlabel=literal(self.x_label, 60), ylabel=literal(self.y.label))
        if self.ticks:
            letters = max(6, int(13 * width / len(self.ticks)))
            ticks = [textwrap.fill(literal(text), letters) for text in self.ticks]
            axes.set_xticks(range(len(ticks)), ticks)
            axes.set_xlim(-0.5, len(ticks) - 0.5)
        if self.is_log:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            wide = np.divide(*axes.get_xlim()) < 0.05
            axes.xaxis.set_minor_formatter("" if wide else _some_minor_ticks)
        # The wide intervals of few seeds must not flatten the means.
        means = np.concatenate([line.y for line in self.lines])
        least, most = np.nanmin(means), np.nanmax(means)
        room = (max(most - least, abs(most) / 2) or 1) * (2 if self.has_bars else 0.5)
        bottom, top = axes.get_ylim()
        bottom, top = max(bottom, least - room), min(top, most + room)
        if least >= 0 and self.table != "differences":
            bottom = max(bottom, -0.03 * (most or 1))
        axes.set_ylim(bottom, min(top, 1.03) if self.y.is_share else top)


def _some_minor_ticks(value: float, place: int) -> str:
    return f"{value:g}" if f"{value:e}"[0] in "235" else ""
