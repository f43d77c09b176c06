"""The page that compares a sweep's settings."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any
from urllib.parse import quote

from ..core import Columns
from ._comparison import Comparison
from ._comparisons import HEADLINE, comparisons_of, named, text_of
from ._page import data_address, html_page, html_section, html_table
from ._words import setting_lines

_HEADS = ("delivery (%)", "busy ratio (%)", "latency (ms)", "age (ms)")
_FACTORS = dict(zip(HEADLINE, (100, 100, 1e3, 1e3), strict=True))
_MOST_WARNINGS = 10


def sweep_lines(index: Mapping[str, Any], tables: Mapping[str, Columns]) -> list[list[str]]:
    """Return a head, and a row of headline figures for each setting."""
    keys = [key for key in index["keys"] if key != "seed"]
    seeds, table = len(index["keys"].get("seed", [0])), tables["summary"]
    rows = [[*keys, "runs", *_HEADS]]
    for labels, own in _by_setting(keys, table).items():
        failed = own["pdr"]["failed"]
        runs = f"{seeds - failed}" + f" and {failed} failed" * bool(failed)
        rows.append([*labels, runs, *(_spread(own[n], "mean", k) for n, k in _FACTORS.items())])
    return rows


def render_sweep_page(
    index: Mapping[str, Any],
    tables: Mapping[str, Columns],
    scenario: Mapping[str, Any],
    warnings: Sequence[str],
) -> bytes:
    """`scenario` is that of one run."""
    runs, swept = index["runs"], list(index["keys"])
    keys = [key for key in swept if key != "seed"]
    notes = list(warnings[:_MOST_WARNINGS])
    if len(warnings) > _MOST_WARNINGS:
        notes.append(f"The runs' own pages have {len(warnings) - _MOST_WARNINGS} more warnings.")
    if failed := sum(run["status"] != "ok" for run in runs):
        notes.insert(0, f"{failed} of {len(runs)} runs have failed, and are in no mean. See Runs.")
    head, *rows = sweep_lines(index, tables)
    body = _wide("summary", "Means over the seeds", html_table(rows, head))
    differences = _by_setting(keys, tables["differences"])
    if differences:
        rows = [
            [*labels, *(_spread(own.get(n), "difference", k) for n, k in _FACTORS.items())]
            for labels, own in differences.items()
        ]
        title = f"Paired differences from {named(index['baseline'])}"
        body += _wide("differences", title, html_table(rows, [*keys, *_HEADS]))
    body += (
        '<p class="note">After ±, and as a band or a bar, comes Student\'s 95% interval over the'
        " seeds. One seed gives none.</p>\n"
        f'<div class="charts">{"".join(map(_figure, comparisons_of(index, tables)))}</div>\n'
    )
    body += _wide("runs", "Runs", _runs(index, tables["runs"]))
    if scenario:
        lines = [line for line in setting_lines(scenario) if line[0] not in swept]
        body += html_section("settings", "Other settings of the first run", lines)
    title = f"A sweep over {', '.join(keys or swept) or 'no key'}"
    return html_page(title, f"{len(runs):,} runs, ers_bridge {index['release']}.", notes, body)


def _by_setting(keys: Sequence[str], table: Columns) -> dict[tuple[str, ...], dict[str, Any]]:
    """Return the rows of the headline figures, by setting and figure."""
    found: dict[tuple[str, ...], dict[str, Any]] = {}
    for cells in zip(*(column.tolist() for column in table.values()), strict=True):
        row = dict(zip(table, cells, strict=True))
        if row.get("table", "summary") == "summary":
            found.setdefault(tuple(text_of(row[key]) for key in keys), {})[row["figure"]] = row
    return found


def _spread(row: Mapping[str, float] | None, column: str, factor: float) -> str:
    if not row or math.isnan(value := row[column] * factor):
        return ""
    text = f"{value:+.3g}" if column == "difference" else f"{value:.4g}"
    half = row["ci_high"] * factor - value
    return text if math.isnan(half) else f"{text} ± {float(f'{half:.2g}'):g}"


def _wide(name: str, heading: str, table: str) -> str:
    return (
        f'<section id="{name}"><h2>{escape(heading)}</h2>'
        f'<div class="wide" tabindex="0">{table}</div></section>\n'
    )


def _figure(one: Comparison) -> str:
    picture = data_address("image/svg+xml", one.drawn("svg"))
    return f"""<figure id="{one.name}"><h2>{escape(one.title)}</h2>
<div class="plot"><img src="{picture}" alt="{escape(one.y_label)} against {escape(one.x_label)}">
</div><div class="screen save">Save as <a download="{one.name}.svg" href="{picture}">SVG</a>.
The numbers are in <a href="{one.table}.csv">{one.table}.csv</a>.</div></figure>
"""


def _runs(index: Mapping[str, Any], table: Columns) -> str:
    head = [*index["keys"], "status", "delivery (%)", "fingerprint or cause"]
    rows = ["".join(f"<th>{escape(text)}</th>" for text in head)]
    for run, pdr, fingerprint in zip(
        index["runs"], table["pdr"], table["fingerprint"], strict=True
    ):
        address = quote(f"{run['folder']}/{'report.html' if run['status'] == 'ok' else 'log.txt'}")
        cells = [escape(text_of(value)) for value in run["values"].values()]
        cells.append(f'<a href="{address}">{run["status"]}</a>')
        cells += ["" if math.isnan(pdr) else f"{100 * pdr:.4g}", escape(fingerprint + run["cause"])]
        rows.append("".join(f"<td>{text}</td>" for text in cells))
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
