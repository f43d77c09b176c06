"""A chart on a run's page, and the style and axes that it shares with a sweep's figures."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core import Columns, Floats, cell

# The share of the picture's width at which the axes begin and end. charts.js reads values by it.
_LEFT, _RIGHT = 0.16, 0.97

# Okabe and Ito's colours, which people with colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#000000", "#56b4e9", "#777777")
DASHES = ("-", "--", "-.", ":")
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ers_bridge",
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-3, 5),
    "grid.color": "#e4e7eb",
    "legend.frameon": False,
}


class Axis(NamedTuple):
    label: str
    values: Floats


def x_axis(table: Columns) -> Axis:
    """Return what a table's rows are plotted against."""
    if "from_m" in table:
        return Axis("distance (m)", (table["from_m"] + table["to_m"]) / 2)
    if "latency_s" in table:
        return Axis("latency (ms)", table["latency_s"] * 1e3)
    if "delay_s" in table:
        return Axis("time since the first DENM (ms)", table["delay_s"] * 1e3)
    return Axis("simulated time (s)", table["time_s"])


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    table: Columns  # its numbers, as they are saved
    x: Axis
    y_label: str
    lines: Mapping[str, Floats]  # by label
    caption: str = ""  # if the template has none for its name
    band: tuple[Floats, Floats] | None = None
    is_share: bool = False  # the y axis is from 0 to 1
    is_stepped: bool = False
    is_log: bool = False  # the y axis is logarithmic

    @property
    def x_range(self) -> tuple[float, float]:
        low, high = min(0.0, float(self.x.values.min())), float(self.x.values.max())
        return low, high + 0.03 * (high - low or 1)

    def places(self) -> list[float]:
        """Return where each row is drawn, as a share of the picture's width."""
        return list(map(float, np.interp(self.x.values, self.x_range, (_LEFT, _RIGHT)).round(5)))

    def rows(self) -> Iterator[tuple[str, ...]]:
        return zip(*(map(cell, column.tolist()) for column in self.table.values()), strict=True)

    def svg(self) -> bytes:
        # Imported here, because it takes half a second and only a report needs it.
        from matplotlib.figure import Figure

        with styled({}):
            figure, file = Figure(figsize=(5.6, 3.4)), io.BytesIO()
            axes = figure.add_axes((_LEFT, 0.15, _RIGHT - _LEFT, 0.73))
            if self.band:
                axes.fill_between(self.x.values, *self.band, color=COLOURS[0], alpha=0.18, lw=0)
            for number, (label, values) in enumerate(self.lines.items()):
                x, y = self.x.values, values
                if self.is_stepped:
                    x, y = np.append(x[0], x), np.append(0, y)
                axes.plot(
                    x,
                    y,
                    color=COLOURS[number % len(COLOURS)],
                    linestyle=DASHES[number % len(DASHES)],
                    marker="." if len(x) <= 60 and not self.is_stepped else "",
                    drawstyle="steps-post" if self.is_stepped else "default",
                    label=label,
                )
            axes.set(xlabel=self.x.label, ylabel=literal(self.y_label), xlim=self.x_range)
            low, high = min(0, axes.dataLim.ymin), max(0, axes.dataLim.ymax)
            margin = 0.04 * (high - low or 1)
            if self.is_log:
                axes.set_yscale("log")
                axes.yaxis.set_major_formatter("{x:g}")
            else:
                axes.set_ylim((-0.03, 1.04) if self.is_share else (low - margin, high + margin))
            if len(self.lines) > 1:
                spacing = {"columnspacing": 1, "handletextpad": 0.4, "handlelength": 1.6}
                axes.legend(ncol=4, loc=(0, 1.02), fontsize=9, **spacing)
            figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
        return file.getvalue()


@contextmanager
def styled(more: Mapping[str, object]) -> Iterator[None]:
    import matplotlib.style

    with matplotlib.style.context(["default", _STYLE, dict(more)]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the browser has them
        yield


def literal(text: str, most: int = 40) -> str:
    """Keep a user's name from being read as mathematics, and from breaking the XML."""
    return "".join(char if char.isprintable() else " " for char in text[:most]).replace("$", r"\$")
