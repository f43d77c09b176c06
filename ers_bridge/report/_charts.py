"""A chart is a table and a way to draw it."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from ..core import Columns, Floats
from ._map import spread

MOST_POINTS = 600
# The share of the picture's width at which the axes begin and end. charts.js reads values by it.
LEFT, RIGHT = 0.16, 0.97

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


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    note: str
    table: Columns  # its numbers, as they are saved
    x_label: str
    x: Floats
    y_label: str
    lines: Mapping[str, Floats]  # by label
    band: tuple[Floats, Floats] | None = None
    is_share: bool = False  # the y axis is from 0 to 1
    is_stepped: bool = False
    is_logarithmic: bool = False

    @property
    def x_range(self) -> tuple[float, float]:
        low, high = min(0.0, float(self.x.min())), float(self.x.max())
        return low, high + 0.03 * (high - low or 1)

    def svg(self) -> bytes:
        # Imported here, because it takes half a second and only a report needs it.
        from matplotlib.figure import Figure

        with styled({}):
            figure, file = Figure(figsize=(5.6, 3.4)), io.BytesIO()
            axes = figure.add_axes((LEFT, 0.15, RIGHT - LEFT, 0.73))
            if self.band:
                axes.fill_between(self.x, *self.band, color=COLOURS[0], alpha=0.18, linewidth=0)
            for number, (label, values) in enumerate(self.lines.items()):
                x, y = self.x, values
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
            axes.set(xlabel=self.x_label, ylabel=literal(self.y_label), xlim=self.x_range)
            low, high = min(0, axes.dataLim.ymin), max(0, axes.dataLim.ymax)
            margin = 0.04 * (high - low or 1)
            if self.is_logarithmic:
                axes.set_yscale("log")
                axes.yaxis.set_major_formatter("{x:g}")
            else:
                axes.set_ylim((-0.03, 1.04) if self.is_share else (low - margin, high + margin))
            if len(self.lines) > 1:
                axes.legend(
                    ncol=4,
                    loc=(0, 1.02),
                    columnspacing=1,
                    handletextpad=0.4,
                    handlelength=1.6,
                    fontsize=9,
                )
            figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
        return file.getvalue()


@contextmanager
def styled(more: Mapping[str, object]) -> Iterator[None]:
    import matplotlib.style

    with matplotlib.style.context(["default", _STYLE, dict(more)]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the browser has them
        yield


def thinned(times_s: Floats, values: Floats) -> Columns:
    """Return at most MOST_POINTS rows. Each has the mean, least and most of some known values."""
    times_s, values = times_s[~np.isnan(values)], values[~np.isnan(values)]
    starts = spread(len(values), MOST_POINTS)
    counts = np.diff(starts, append=len(values))
    return {
        "time_s": np.add.reduceat(times_s, starts) / counts,
        "mean": np.add.reduceat(values, starts) / counts,
        "min": np.minimum.reduceat(values, starts),
        "max": np.maximum.reduceat(values, starts),
    }


def literal(text: str, most: int = 40) -> str:
    """Keep a user's name from being read as mathematics, and from breaking the XML."""
    return "".join(one if one.isprintable() else " " for one in text[:most]).replace("$", r"\$")
