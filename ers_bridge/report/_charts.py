"""The page's charts, each bounded in size."""

from __future__ import annotations

from typing import Any

import numpy as np
from bokeh import plotting
from bokeh.models import ColumnDataSource, HoverTool, Range1d

from ..core import Floats
from ._delivery import Curve
from ._frames import spread

BLUE, ORANGE, GREY = "#1f5fa8", "#d9730d", "#6b7480"
MOST_POINTS = 2_000


def figure(x_label: str, y_label: str, *, height: int = 230, **options: Any) -> Any:
    options.setdefault("tools", "pan,box_zoom,reset,save")
    plot: Any = plotting.figure(height=height, sizing_mode="stretch_width", **options)
    plot.xaxis.axis_label, plot.yaxis.axis_label = x_label, y_label
    plot.toolbar.logo = None
    plot.toolbar.autohide = True
    plot.axis.axis_label_text_font_style = "normal"
    plot.axis.axis_line_color = plot.axis.major_tick_line_color = GREY
    plot.axis.minor_tick_line_color = None
    plot.grid.grid_line_color = "#eceef1"
    for axis in plot.axis:
        axis.formatter.use_scientific = False
    return plot


def over_time(name: str, label: str, times_s: Floats, values: Floats) -> Any:
    """Past MOST_POINTS steps, a point is the mean of several, in a band of their extremes."""
    starts = spread(len(values), MOST_POINTS)
    known = np.add.reduceat(np.isfinite(values).astype(int), starts)
    total = np.add.reduceat(np.nan_to_num(values), starts)
    columns = {
        "time": times_s[starts],
        "mean": np.where(known > 0, total / np.maximum(known, 1), np.nan),
        "low": np.fmin.reduceat(values, starts),
        "high": np.fmax.reduceat(values, starts),
    }
    source = ColumnDataSource(columns, name=name)
    plot = figure("simulated time (s)", label, height=200, y_range=_from_zero(values))
    if len(starts) < len(values):
        plot.segment("time", "low", "time", "high", source=source, color="#b5cbe6")
    line = plot.line("time", "mean", source=source, color=BLUE, line_width=1.5)
    if len(values) < 50:
        plot.scatter("time", "mean", source=source, color=BLUE, size=4)
    tips = [("time", "@time{0.[000]} s"), (label, "@mean{0.[000]}")]
    plot.add_tools(HoverTool(renderers=[line], tooltips=tips, mode="vline"))
    return plot


def against_distance(curve: Curve) -> Any:
    """A distance at which nobody was has no ratio, so it gets no point."""
    bins = np.flatnonzero(curve.chances)
    columns = {
        "low": bins * curve.width_m,
        "middle": (bins + 0.5) * curve.width_m,
        "high": (bins + 1) * curve.width_m,
        "chances": curve.chances[bins].astype(float),
        "received": curve.received[bins].astype(float),
        "ratio": curve.received[bins] / curve.chances[bins],
    }
    source = ColumnDataSource(columns, name="delivery")
    plot = figure(
        "distance (m)",
        "delivery ratio",
        height=280,
        x_range=(0, len(curve.chances) * curve.width_m),
        y_range=(-0.03, 1.05),
    )
    plot.quad("low", "high", "ratio", 0, source=source, fill_color="#d5e2f2", line_color="white")
    dots = plot.scatter("middle", "ratio", source=source, color=BLUE, size=7)
    tips = [
        ("distance", "@low to @high m"),
        ("ratio", "@ratio{0.000}"),
        ("received", "@received{0,0} of @chances{0,0}"),
    ]
    plot.add_tools(HoverTool(renderers=[dots], tooltips=tips, mode="vline"))
    return plot


def distribution(name: str, label: str, values_ms: Floats, colour: str) -> Any:
    """The share of the values that are at most x, exact at each of its points."""
    ordered = np.sort(values_ms)
    points = np.unique(np.append(ordered[spread(len(ordered), MOST_POINTS)], ordered[-1]))
    shares = np.searchsorted(ordered, points, side="right") / len(ordered)
    columns = {"ms": np.append(points[0], points), "share": np.append(0.0, shares)}
    plot = figure(label, "share of receptions", x_range=_from_zero(points), y_range=(-0.03, 1.05))
    source = ColumnDataSource(columns, name=name)
    plot.step("ms", "share", source=source, mode="after", color=colour, line_width=2)
    return plot


def _from_zero(values: Floats) -> Range1d:
    low, high = min(0.0, float(np.nanmin(values))), max(0.0, float(np.nanmax(values)))
    margin = 0.05 * (high - low or 1.0)
    return Range1d(start=low - margin, end=high + margin)
