"""The map and its slider. The browser cuts each frame out of columns that hold them all."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.layouts import column
from bokeh.models import ColumnDataSource, CustomJS, CustomJSTickFormatter, HoverTool, WheelZoomTool
from bokeh.models.annotations.geometry import Span
from bokeh.models.widgets.sliders import Slider

from ..core import SPEED, YAW, Floats, X, Y
from ._charts import BLUE, GREY, ORANGE, figure
from ._frames import Frame

_MOST_TRACE_POINTS = 15_000

_NAME_FRAME = "return frames.data.title[Math.round(tick)]"
_SHOW_FRAME = """
const frame = frames.data, at = slider.value
const cut = (column, counts, ends) => column.slice(ends[at] - counts[at], ends[at])
const [x, y, yaw, speed, id] = ["x", "y", "yaw", "speed", "id"].map(
    (name) => cut(poses.data[name], frame.vehicles, frame.vehicles_end))
const [a, b] = ["a", "b"].map(
    (name) => Array.from(cut(pairs.data[name], frame.links, frame.links_end)))
vehicles.data = {x, y, yaw, speed, id: Array.from(id, (number) => names.data.id[number])}
links.data = {x0: a.map((row) => x[row]), y0: a.map((row) => y[row]),
              x1: b.map((row) => x[row]), y1: b.map((row) => y[row])}
for (const cursor of cursors) cursor.location = frame.time[at]
"""


def map_with_slider(frames: Sequence[Frame], timelines: Sequence[Any]) -> Any:
    """It opens near the middle, on a frame that shows something. Each timeline gets a cursor."""
    poses = np.concatenate([frame.snapshot.poses for frame in frames])
    ids = np.concatenate([frame.snapshot.ids for frame in frames])
    names, numbers = np.unique(ids, return_inverse=True)
    pairs = np.concatenate([frame.links for frame in frames])
    interest = [
        (frame.all_links > 0, frame.all_vehicles > 0, -abs(number - len(frames) // 2))
        for number, frame in enumerate(frames)
    ]
    at = interest.index(max(interest))
    first, index = frames[at], _index(frames)

    start, end = (first.snapshot.poses[rows] for rows in first.links.T)
    links = _source("links", x0=start[:, X], y0=start[:, Y], x1=end[:, X], y1=end[:, Y])
    vehicles = _source("vehicles", id=_texts(first.snapshot.ids), **_drawn(first.snapshot.poses))
    slider = Slider(
        start=0,
        end=max(1, len(frames) - 1),
        value=at,
        title="Simulated time",
        format=CustomJSTickFormatter(args={"frames": index}, code=_NAME_FRAME),
        tooltips=False,
        disabled=len(frames) == 1,
        sizing_mode="stretch_width",
        name="slider",
    )
    cursors = [
        Span(location=first.time_ns / 1e9, dimension="height", line_color=ORANGE) for _ in timelines
    ]
    for timeline, cursor in zip(timelines, cursors, strict=True):
        timeline.add_layout(cursor)
    arguments = {
        "frames": index,
        "poses": _source("poses", id=numbers.astype(np.int32), **_drawn(poses)),
        "names": _source("names", id=_texts(names)),
        "pairs": _source("pairs", a=pairs[:, 0].copy(), b=pairs[:, 1].copy()),
        "vehicles": vehicles,
        "links": links,
        "slider": slider,
        "cursors": cursors,
    }
    slider.js_on_change("value", CustomJS(args=arguments, code=_SHOW_FRAME))
    return column(slider, _plot(poses, vehicles, links), sizing_mode="stretch_width")


def _plot(poses: Floats, vehicles: ColumnDataSource, links: ColumnDataSource) -> Any:
    # These tools zoom both axes together, so the map keeps its true aspect.
    zoom = WheelZoomTool(zoom_on_axis=False)
    tools = ["pan", zoom, "reset", "save"]
    plot = figure("x (m)", "y (m)", height=520, tools=tools, match_aspect=True, name="map")
    plot.toolbar.autohide = False
    # Fit the view to where vehicles have ever been, so it stands still as the slider moves.
    trace = _trace(poses[:, :2]) if len(poses) else np.array([[0.0, 0.0], [100.0, 100.0]])
    ground = plot.scatter(*trace.T.copy(), size=2 if len(poses) else 0, color="#dde1e6")
    plot.x_range.renderers = plot.y_range.renderers = [ground]
    plot.segment("x0", "y0", "x1", "y1", source=links, color=ORANGE, alpha=0.35)
    heading = plot.ray("x", "y", 13, "yaw", source=vehicles, color=BLUE, line_width=2)
    heading.glyph.length_units = "screen"
    dots = plot.scatter("x", "y", source=vehicles, size=8, color=BLUE, line_color="white")
    tips = [
        ("id", "@id"),
        ("x, y", "@x{0.00}, @y{0.00} m"),
        ("yaw", "@yaw{0.000} rad"),
        ("speed", "@speed{0.00} m/s"),
    ]
    plot.add_tools(HoverTool(renderers=[dots], tooltips=tips))
    plot.outline_line_color = GREY
    return plot


def _trace(places: Floats) -> Floats:
    """Return a sample of the places, with the outermost among them."""
    sample = np.random.default_rng(0).permutation(len(places))[:_MOST_TRACE_POINTS]
    trace: Floats = places[np.concatenate([sample, places.argmin(axis=0), places.argmax(axis=0)])]
    return trace


def _index(frames: Sequence[Frame]) -> ColumnDataSource:
    vehicles = np.array([len(frame.snapshot) for frame in frames], np.int32)
    links = np.array([len(frame.links) for frame in frames], np.int32)
    return _source(
        "frames",
        time=[frame.time_ns / 1e9 for frame in frames],
        title=[_title(frame) for frame in frames],
        vehicles=vehicles,
        vehicles_end=vehicles.cumsum(dtype=np.int32),
        links=links,
        links_end=links.cumsum(dtype=np.int32),
    )


def _title(frame: Frame) -> str:
    def some(shown: int, count: int, noun: str) -> str:
        part = f"{shown:,} of " if shown < count else ""
        return f"{part}{count:,} {noun}{'s' * (count != 1)}"

    seconds, rest = divmod(frame.time_ns, 10**9)
    words = [
        f"{seconds}.{rest:09}".rstrip("0").rstrip(".") + " s",
        some(len(frame.snapshot), frame.all_vehicles, "vehicle"),
    ]
    if frame.all_links:
        words.append(some(len(frame.links), frame.all_links, "link"))
    return " · ".join(words)


def _drawn(poses: Floats) -> dict[str, Any]:
    # Positions keep all their digits: in 32 bits, one in UTM would be off by decimetres.
    return {
        "x": poses[:, X].copy(),
        "y": poses[:, Y].copy(),
        "yaw": poses[:, YAW].astype(np.float32),
        "speed": poses[:, SPEED].astype(np.float32),
    }


def _texts(ids: Any) -> list[str]:
    return [name.decode() for name in ids.tolist()]


def _source(name: str, **columns: Any) -> ColumnDataSource:
    return ColumnDataSource(columns, name=name)
