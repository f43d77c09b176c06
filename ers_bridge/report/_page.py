"""Lays out the page, with everything that it needs inside it. All text is escaped here."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

from ..core import Columns, cell, csv_text
from ._charts import LEFT, RIGHT, Chart
from ._figures import charts_of
from ._words import Lines, packet_lines, radio_title, setting_lines, summary_lines

OPENING = "<!DOCTYPE html>\n<!-- Written by ers-bridge report, which may replace it. -->"

_HERE = Path(__file__).parent
# With this policy, the browser refuses any network request from the page.
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"
_MAP = """<section id="map-section"><h2>Map</h2>
<div class="controls">
<button id="play" type="button">Play</button>
<input id="time" type="range" min="0" value="0" aria-label="Simulated time">
<button id="zoom-in" type="button">Zoom in</button>
<button id="zoom-out" type="button">Zoom out</button>
<button id="fit" type="button">Show all</button>
<label><input id="links" type="checkbox" checked> Links</label>
</div>
<p id="moment"></p>
<canvas id="map" tabindex="0" role="application" aria-label="Map of the vehicles"
 aria-describedby="map-keys"></canvas>
<output id="vehicle" aria-live="polite"></output>
<p class="note">A dot is a vehicle with a radio, a ring is one with none, and a square is a
fixed unit. Light grey marks where vehicles have been. A link is a packet that arrived before the
next step. {note}</p>
<p class="note screen" id="map-keys">Point at a vehicle or tap it. Drag to pan; pinch, or turn the
wheel with Ctrl, to zoom. Keys: arrows pan, + and - zoom, 0 shows all, N and P pick the next and the
previous vehicle, and Space plays.</p></section>"""


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    summary: Mapping[str, Any]
    charts: Sequence[Chart]
    settings: Lines
    map: Mapping[str, Any]
    more: Mapping[str, tuple[str, Sequence[Sequence[str]]]] = field(default_factory=dict)


def render_page(page: Page) -> bytes:
    summary = page.summary
    tables = {"summary": ("Result", [(a.capitalize(), b) for a, b in summary_lines(summary)])}
    if summary["packets"]["offered"]:
        tables["counts"] = "Packets", packet_lines(summary["packets"])
    sections = [html_section(name, *table) for name, table in {**tables, **page.more}.items()]
    body = f"""<div class="top">{_MAP.format(note=escape(page.map["note"]))}
<div>{"".join(sections)}</div></div>
<div class="charts">{"".join(map(_figure, page.charts))}</div>
{html_section("settings", "Settings", page.settings)}"""
    # With no < in it, no id can end the script element.
    data = json.dumps(page.map, separators=(",", ":")).replace("<", "\\u003c")
    scripts = f"""<script id="map-data" type="application/json">{data}</script>
<script>{(_HERE / "map.js").read_text("utf-8")}</script>
<script>{(_HERE / "charts.js").read_text("utf-8")}</script>
"""
    return html_page(page.title, page.subtitle, summary["warnings"], body, scripts)


def html_page(
    title: str, subtitle: str, warnings: Iterable[str], body: str, scripts: str = ""
) -> bytes:
    html = f"""{OPENING}
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(title)}</title>
<link rel="icon" href="data:,">
<style>{(_HERE / "page.css").read_text("utf-8")}</style>
</head>
<body><main>
<h1>{escape(title)}</h1>
<p class="subtitle">{escape(subtitle)}</p>
{"".join(f'<p class="warning">{escape(text)}</p>' for text in warnings)}
{body}
</main>
{scripts}</body>
</html>
"""
    return html.encode(errors="replace")  # a file's name may hold bytes that are not UTF-8


def _figure(chart: Chart) -> str:
    picture = data_address("image/svg+xml", chart.svg())
    numbers = data_address("text/csv", csv_text(chart.table).encode())
    low, high = chart.x_range
    places = LEFT + (chart.x - low) / (high - low) * (RIGHT - LEFT)
    rows = zip(*(map(cell, column.tolist()) for column in chart.table.values()), strict=True)
    title = escape(chart.title)
    return f"""<figure id="{chart.name}"><h2>{title}</h2>
<div class="plot" tabindex="0" role="application" data-places="{places.round(5).tolist()}"
 aria-label="{title}. The arrow keys read its values."><img src="{picture}"
 alt="{escape(chart.y_label)} against {escape(chart.x_label)}">
<div class="cursor" hidden></div></div>
<output class="screen" aria-live="polite"></output>
<figcaption class="note">{escape(chart.note)}</figcaption>
<div class="screen save">Save as <a download="{chart.name}.svg" href="{picture}">SVG</a> or
<a download="{chart.name}.csv" href="{numbers}">CSV</a></div>
<details class="screen"><summary>The numbers</summary>
<div class="numbers" tabindex="0">{html_table(rows, list(chart.table))}</div></details></figure>
"""


def data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def html_section(name: str, heading: str, rows: Iterable[Sequence[str]]) -> str:
    return f'<section id="{name}" class="facts"><h2>{heading}</h2>{html_table(rows)}</section>\n'


def html_table(rows: Iterable[Sequence[str]], head: Sequence[str] = ()) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in cells) + "</tr>"

    lines = [line("th", head)] if head else []
    return f"<table>{''.join([*lines, *(line('td', row) for row in rows)])}</table>"


def scenario_page(
    document: Mapping[str, Any],
    summary: Mapping[str, Any],
    tables: Mapping[str, Columns],
    own: Mapping[str, Columns],
    map_data: Mapping[str, Any],
) -> Page:
    """`own` has a table over time for each name that behaviours recorded."""
    sources = (
        ", ".join(Path(one["path"]).name for one in document["sources"])
        or "Live vehicles or fixed units"
    )
    behaviours = ", ".join(one["use"].rpartition(":")[2] for one in document["behaviours"].values())
    subtitle = (
        f"{sources}, with {behaviours or 'no behaviour'}. Seed {summary['seed']},"
        f" ers_bridge {summary['versions']['ers_bridge']}."
    )
    return Page(
        radio_title(document["radio"]),
        subtitle,
        summary,
        list(charts_of(tables, own)),
        setting_lines(document),
        map_data,
        recorded_section(summary["metrics"]),
    )


def recorded_section(metrics: Mapping[str, Any]) -> dict[str, tuple[str, Lines]]:
    text = "mean {mean:.6g} of {count:,}, from {min:.6g} to {max:.6g}"
    rows = [(name, text.format(**figures)) for name, figures in metrics.items()]
    return {"recorded": ("Recorded by behaviours", rows)} if rows else {}
