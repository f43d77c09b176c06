"""Lays out the page, with everything that it needs inside it."""

from __future__ import annotations

from html import escape
from typing import Any

import numpy as np
from bokeh.embed import components
from bokeh.resources import Resources

from . import _charts, _text
from ._data import ReportData
from ._file import OPENING
from ._map import map_with_slider

# With this policy, the browser refuses any network request from the page.
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' blob: data:;"
    " style-src 'unsafe-inline'; img-src blob: data:"
)
_STYLE = """
body { font: 14px/1.45 system-ui, sans-serif; color: #1d2530; background: white;
       max-width: 1240px; margin: 0 auto; padding: 16px 24px 40px; }
h1 { font-size: 22px; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 15px; margin: 18px 0 6px; }
.row { display: flex; flex-wrap: wrap; gap: 0 32px; }
.row > * { flex: 1 1 320px; min-width: 0; }
.row > .wide { flex: 2 1 560px; }
.row .row { gap: 0 8px; }
.note, summary { color: #56606c; font-size: 13px; margin: 6px 0; }
.warning { background: #fdf0dc; border-left: 4px solid #d9730d; padding: 8px 12px; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
td, th { padding: 3px 0 3px 12px; border-bottom: 1px solid #e4e7eb; text-align: right;
         vertical-align: top; white-space: pre-line; }
td:first-child, th:first-child { padding-left: 0; text-align: left; color: #56606c; }
#settings td + td { overflow-wrap: anywhere; }
"""


def render_page(found: ReportData) -> str:
    series = _series(found)
    plots = {
        name: _charts.over_time(name, label, found.times_s, values)
        for name, (_, label, values, _) in series.items()
    }
    plots["map"] = map_with_slider(found.map_frames.frames, list(plots.values()))
    plots |= _radio_plots(found)
    script, places = components(plots)

    overview = _row(
        _box("Map", places["map"], _text.map_note(found), wide=True),
        _box("Run", _text.settings(found), _text.bridge_counts(found)),
    )
    timelines = _row(*(_box(one[0], places[name], one[3]) for name, one in series.items()))
    title = escape(found.recording.path.resolve().name)
    library = Resources(mode="inline", components=["bokeh", "bokeh-widgets"], log_level="warn")
    return f"""{OPENING}
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{title} · ers_bridge</title>
<link rel="icon" href="data:,">
<style>{_STYLE}</style>
{library.render_js()}
</head>
<body>
<h1>{title}</h1>
{_text.warnings(found)}
{overview}
{_radio_rows(found, places)}
{timelines}
{script}
</body>
</html>
"""


def _series(found: ReportData) -> dict[str, tuple[str, str, Any, str]]:
    """Return the heading, axis label, values and note of each series that has a value."""
    age = "From the snapshot's stamp to the step, on the source's clock."
    lag = "How far the ROS clock had passed the step."
    listed = [
        ("present", "Vehicles over time", "vehicles", found.vehicles, "", "Present at each step."),
        ("age", "Snapshot age", "age (ms)", found.ages_ms, " ms", age),
        ("lag", "Lag", "lag (ms)", found.lags_ms, " ms", lag),
    ]
    return {
        name: (heading, label, values, _text.series_note(values, unit, meaning))
        for name, heading, label, values, unit, meaning in listed
        if np.isfinite(values).any()
    }


def _radio_plots(found: ReportData) -> dict[str, Any]:
    delivery, plots = found.delivery, {}
    if delivery.packets.total():
        plots["delivery"] = _charts.against_distance(delivery.curve())
    if delivery.radio_ns:
        for name, label, values, colour in (
            ("radio", "radio latency (ms)", delivery.radio_ns, _charts.BLUE),
            ("stepping", "stepping delay (ms)", delivery.stepping_ns, _charts.GREY),
        ):
            plots[name] = _charts.distribution(name, label, np.asarray(values) / 1e6, colour)
    return plots


def _radio_rows(found: ReportData, places: dict[str, str]) -> str:
    if "delivery" not in places:
        return ""
    figures = _text.bins(found.delivery.curve())
    rows = _row(
        _box("Delivery against distance", places["delivery"], figures, wide=True),
        _box("What is counted", _text.fates(found), _text.paragraph(_text.DEFINITION)),
    )
    if "radio" in places:
        charts = (f"<div>{places[name]}</div>" for name in ("radio", "stepping"))
        rows += _row(
            _box("Radio latency and stepping delay", _row(*charts), wide=True),
            _box("Latency", _text.latencies(found.delivery), _text.paragraph(_text.LATENCY)),
        )
    return rows


def _row(*boxes: str) -> str:
    return f'<div class="row">{"".join(boxes)}</div>\n'


def _box(heading: str, *parts: str, wide: bool = False) -> str:
    return f'<section class="{"wide" * wide}"><h2>{heading}</h2>{"".join(parts)}</section>'
