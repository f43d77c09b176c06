"""Draws a chart with Matplotlib. Labels are measured and wrapped, and the picture grows to fit."""

from __future__ import annotations

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ..core import BridgeError, Floats
from ._chart import Axis, Chart, Line
from ._fonts import fonts_for

COLUMN_MM = 88.9  # of IEEE's journals
FORMATS = ("pdf", "svg", "png")

# Okabe and Ito's colours, which people with colour blindness can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#000000", "#56b4e9", "#777777")
_DASHES = ("-", "--", "-.", ":")
# Each line has a marker of its own, so that colour tells nothing that grey would lose.
_MARKERS = "os^Dv<>P"
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ers_bridge",
    "pdf.fonttype": 42,  # publishers refuse Matplotlib's default, Type 3
    "font.size": 8,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "lines.markeredgewidth": 0.7,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-99, 99),  # no common factor in a corner
    "grid.color": "#e4e7eb",
    "grid.linewidth": 0.4,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.labelspacing": 0.35,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 2.4,
    "legend.handletextpad": 0.5,
}
_NO_DATES = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
_PAGE_MM = 100  # a page scales the picture to its column
_MOST_LETTERS = 300  # of one label
# All lengths from here on are in points.
_MARGIN, _HANDLE, _COLUMN_GAP = 4, 24, 10


class Picture(NamedTuple):
    """An SVG for a page. The rest are shares of its width and height, for charts.js."""

    svg: bytes
    places: list[float]  # of the chart's x_values
    top: float  # above the axes
    bottom: float  # below them


def picture_of(chart: Chart) -> Picture:
    with _styled(chart, {}):
        drawing = _Drawing(chart, _PAGE_MM)
        axes, x = drawing.axes, chart.x_values()
        places = axes.transData.transform(np.column_stack([x, np.ones(len(x))]))[:, 0]
        box = axes.get_position()
        shares = np.nan_to_num(places / drawing.width).clip(0, 1).round(5).tolist()
        return Picture(drawing.saved("svg"), shares, 1 - box.y1, box.y0)


def figure_of(chart: Chart, kind: str, width_mm: float) -> bytes:
    """Return a file for a paper."""
    from matplotlib.patheffects import Normal

    # Letters of other fonts become outlines: readers lack those, and PDF cannot embed them all.
    has_other_fonts = len(fonts_for(_letters(chart))[0]) > 1
    with _styled(chart, {"path.effects": [Normal()]} if has_other_fonts else {}):
        return _Drawing(chart, width_mm).saved(kind)


def letters_without_font(charts: Sequence[Chart]) -> str:
    return "".join(sorted({letter for chart in charts for letter in fonts_for(_letters(chart))[1]}))


def _letters(chart: Chart) -> frozenset[str]:
    """Return those that are not ASCII."""
    texts = [chart.x.label, chart.y.label, chart.legend, *chart.x.ticks, *chart.y.ticks]
    text = "".join(map(_printable, texts + [line.label for line in chart.lines]))
    return frozenset(letter for letter in text if not letter.isascii())


def _printable(text: str) -> str:
    text = text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}…"
    return "".join(letter if letter.isprintable() else " " for letter in text)


@contextmanager
def _styled(chart: Chart, more: Mapping[str, object]) -> Iterator[None]:
    # Imported here, because it takes half a second and only a report needs it.
    import matplotlib.style

    fonts = {"font.family": [*fonts_for(_letters(chart))[0], "sans-serif"]}
    style: list[Any] = ["default", _STYLE, fonts, dict(more)]
    with matplotlib.style.context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # `plot` says it once
        yield


class _Drawing:
    def __init__(self, chart: Chart, width_mm: float) -> None:
        from matplotlib.backends.backend_agg import RendererAgg
        from matplotlib.figure import Figure

        self._chart, self.width = chart, width_mm / 25.4 * 72
        self._height = min(0.53 * self.width, 180)  # of the axes
        self._figure = Figure(figsize=(self.width / 72, self._height / 72), dpi=72)
        # Small letters are measured wrongly on a coarse grid of pixels.
        renderer: Any = RendererAgg
        self._renderer, self._ruler = renderer(1, 1, 72), renderer(1, 1, 720)
        self.axes: Any = self._figure.add_axes((0.18, 0, 0.78, 1))
        handles = [self._line(line, number) for number, line in enumerate(chart.lines)]
        self._scale_x()
        self._scale_y()
        self._lay_out(self._legend(handles))

    def saved(self, kind: str) -> bytes:
        file = io.BytesIO()
        self._figure.savefig(file, format=kind, dpi=600, metadata=_NO_DATES.get(kind))
        return file.getvalue()

    def _line(self, line: Line, number: int) -> Any:
        chart, x, y = self._chart, line.x, line.y
        style = number if line.style is None else line.style
        group, variant = divmod(style, chart.variants)
        colour = _COLOURS[group % len(_COLOURS)]
        if chart.x.ticks:
            x = x + 0.5 * ((number + 0.5) / len(chart.lines) - 0.5)
        if line.bounds and line.has_bounds and chart.has_bars:
            errors = np.abs(np.array(line.bounds) - y)
            self.axes.errorbar(x, y, errors, fmt="none", color=colour, capsize=1.5, lw=0.7)
        elif line.bounds and line.has_bounds:
            alpha = min(0.18, 0.4 / len(chart.lines))  # bands add up where they overlap
            self.axes.fill_between(x, *line.bounds, color=colour, alpha=alpha, linewidth=0)
        if chart.is_stepped:
            x, y = np.append(x[:1], x), np.append(np.zeros(len(x[:1])), y)
        every = 1 if chart.has_bars else len(x) // 11 + 1
        is_marked = len(chart.lines) > 1 or (len(x) <= 60 and not chart.is_stepped)
        dashes = _DASHES[(variant if chart.variants > 1 else style) % len(_DASHES)]
        return self.axes.plot(
            x,
            y,
            color=colour,
            linestyle="none" if chart.x.ticks else dashes,
            drawstyle="steps-post" if chart.is_stepped else "default",
            marker=_MARKERS[style % len(_MARKERS)] if is_marked else "",
            markerfacecolor="white" if variant % 2 else colour,
            markevery=(style % every, every),
        )[0]

    def _scale_x(self) -> None:
        axes, axis, x = self.axes, self._chart.x, self._chart.x_values()
        if axis.ticks:
            room = 0.72 * self.width / len(axis.ticks)
            words = [word for text in axis.ticks for word in _printable(text).split()]
            is_upright = max(map(self._length, words), default=0) <= room
            ticks = [self._wrapped(text, room if is_upright else 110) for text in axis.ticks]
            axes.set_xticks(range(len(ticks)), ticks, rotation=0 if is_upright else 90)
            axes.set_xlim(-0.5, len(ticks) - 0.5)
            return
        if axis.is_log and (x > 0).any():
            axes.set_xscale("log")
        elif not self._chart.has_bars:
            low, high = x.min(initial=0), x.max(initial=0)
            axes.set_xlim(low, high + 0.03 * (high - low or 1))
        axes.set_xlim(_checked_limits(axis) or axes.get_xlim())
        _number_ticks(axes.xaxis, self.width / 42)
        if self._chart.has_bars and len(x) > 1 and not (axis.is_log or axis.limits):
            labels = [f"{value:.7g}" for value in x]
            least_apart = 0.7 * self.width * np.diff(x).min() / np.ptp(x)
            if least_apart > max(map(self._length, labels)) + _MARGIN:
                axes.set_xticks(x, labels)  # at the swept values

    def _scale_y(self) -> None:
        axes, axis = self.axes, self._chart.y
        if axis.ticks:
            ticks = [self._wrapped(text, self.width / 4) for text in axis.ticks]
            axes.set_yticks(range(len(ticks)), ticks)
            axes.set_ylim(-0.5, len(ticks) - 0.5)
            return
        if axis.is_log:
            axes.set_yscale("log")
        axes.set_ylim(_checked_limits(axis) or self._y_limits())
        _number_ticks(axes.yaxis, self._height / 16)

    def _y_limits(self) -> tuple[float, float]:
        """The wide intervals of few seeds must not flatten the means."""
        chart, (bottom, top) = self._chart, self.axes.get_ylim()
        values = np.concatenate([line.y[_inside(line.x, chart.x)] for line in chart.lines])
        if chart.y.is_share and not chart.has_bars:
            return -0.03, 1.04
        if not len(values := values[np.isfinite(values)]):
            return bottom, top
        least, most = float(values.min()), float(values.max())
        if chart.y.is_log:
            return least / 1.4, most * 1.4
        if chart.bound_names == Chart.bound_names:
            room = (max(most - least, abs(most) / 2) or 1) * (2 if chart.has_bars else 0.5)
            bottom, top = max(bottom, least - room), min(top, most + room)
        if least >= 0:
            zero = -0.03 * (most or 1)
            bottom = max(bottom, zero) if chart.has_bars else zero
        return bottom, min(top, 1.03 * chart.y.factor) if chart.y.is_share else top

    def _legend(self, handles: Sequence[Any]) -> Any:
        chart, room = self._chart, self.width - 2 * _MARGIN
        if not any(line.label for line in chart.lines):
            return None
        labels = [self._wrapped(line.label, room - _HANDLE) for line in chart.lines]
        widest = max(map(self._length, labels)) + _HANDLE + _COLUMN_GAP
        columns = max(1, min(4, len(labels), int((room + _COLUMN_GAP) / widest)))
        columns = math.ceil(len(labels) / math.ceil(len(labels) / columns))  # evenly filled
        # Lines of one colour stay in one column.
        groups = len(labels) // chart.variants
        if chart.variants > 1 and groups > 1:
            columns = max(n for n in range(1, columns + 1) if groups % n == 0)
        title = self._wrapped(chart.legend, room) or None
        legend = self._figure.legend(
            handles, ["label"] * len(labels), loc="upper center", ncol=columns, title=title
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)  # legend() leaves out one that starts with an underscore
        return legend

    def _lay_out(self, legend: Any) -> None:
        """Give the axes their height, and around them the room that the labels take."""
        axes, chart, renderer = self.axes, self._chart, self._renderer
        axes.set_ylabel(self._wrapped(chart.y.label, self._height + 10))
        left = axes.bbox.x0 - axes.yaxis.get_tightbbox(renderer).x0 + _MARGIN
        axes.set_xlabel(self._wrapped(chart.x.label, self.width - left - 4 * _MARGIN))
        below = axes.xaxis.get_tightbbox(renderer)
        right = max(0, below.x1 - axes.bbox.x1) + 2 * _MARGIN
        bottom = axes.bbox.y0 - below.y0 + _MARGIN
        top = 2 * _MARGIN + (legend.get_window_extent(renderer).height + _MARGIN if legend else 0)
        height = bottom + self._height + top
        self._figure.set_size_inches(self.width / 72, height / 72)
        box = np.array([left, bottom, max(self.width - left - right, 10), self._height])
        axes.set_position(box / [self.width, height, self.width, height])
        if legend:
            legend.set_bbox_to_anchor((0.5, 1 - _MARGIN / height))

    def _length(self, text: str) -> float:
        from matplotlib.font_manager import FontProperties

        measure, font = self._ruler.get_text_width_height_descent, FontProperties()
        return max(float(measure(part, font, False)[0]) for part in text.split("\n")) / 10

    def _wrapped(self, text: str, room: float) -> str:
        """Break a text into lines that fit, and keep it from being read as mathematics."""
        fitted = text = _printable(text)
        letters = len(text)
        while fitted and letters > 1 and (length := self._length(fitted)) > room:
            letters = max(1, min(letters - 1, int(1.1 * letters * room / length)))
            fitted = textwrap.fill(text, letters, break_on_hyphens=False)
        return fitted.replace("$", r"\$")


def _inside(x: Floats, axis: Axis) -> Any:
    low, high = sorted(axis.limits or (-np.inf, np.inf))
    return (x >= low) & (x <= high)


def _checked_limits(axis: Axis) -> tuple[float, float] | None:
    if axis.limits and axis.is_log and min(axis.limits) <= 0:
        problem = f"the axis of {axis.label} is logarithmic, so its limits must be above 0"
        raise BridgeError("parameter", problem)
    return axis.limits


def _number_ticks(axis: Any, most: float) -> None:
    """Write each number in full at its tick."""
    from matplotlib import ticker

    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high > 4 * low:
        digits = (1, 2, 5) if np.log10(high / low) < most / 3 else (1,)
        axis.set_major_locator(ticker.LogLocator(subs=digits, numticks=max(3, int(most) + 2)))
    else:
        axis.set_major_locator(ticker.MaxNLocator(max(2, min(8, int(most))), steps=(1, 2, 5, 10)))
    if axis.get_scale() == "log" or not 1e-4 < max(-low, high) < 1e9:
        axis.set_major_formatter("{x:.7g}")
        axis.set_minor_locator(ticker.NullLocator())
