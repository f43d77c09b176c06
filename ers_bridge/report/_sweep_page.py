"""The tables of headline figures that compare a sweep's settings, and its page."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ..core import Columns
from ._comparisons import comparisons_of, text_of
from ._page import render_page

# Each figure's heading, and the factor into its unit.
_HEADLINE = {
    "pdr": ("delivery (%)", 100),
    "busy_ratio": ("busy ratio (%)", 100),
    "latency_mean_s": ("latency (ms)", 1e3),
    "age_mean_s": ("age (ms)", 1e3),
}


def sweep_lines(
    index: Mapping[str, Any], tables: Mapping[str, Columns], name: str = "summary"
) -> list[list[str]]:
    """Return a head and a row for each setting, from the table `summary` or `differences`."""
    keys, table = [key for key in index["keys"] if key != "seed"], tables[name]
    settings: dict[tuple[str, ...], dict[str, Any]] = {}
    for cells in zip(*(column.tolist() for column in table.values()), strict=True):
        row = dict(zip(table, cells, strict=True))
        if row.get("table", "summary") == "summary":
            settings.setdefault(tuple(text_of(row[key]) for key in keys), {})[row["figure"]] = row
    head = [*keys, "runs"] if name == "summary" else keys
    lines = [[*head, *(heading for heading, _ in _HEADLINE.values())]]
    for labels, rows in settings.items():
        line = list(labels)
        if name == "summary":
            failed = rows["pdr"]["failed"]
            done = len(index["keys"].get("seed", [0])) - failed
            line.append(f"{done} and {failed} failed" if failed else str(done))
        line += [_with_interval(rows.get(key), factor) for key, (_, factor) in _HEADLINE.items()]
        lines.append(line)
    return lines


def render_sweep_page(
    index: Mapping[str, Any],
    tables: Mapping[str, Columns],
    scenario: Mapping[str, Any],
    warnings: Sequence[str],
) -> bytes:
    """`scenario` is that of the first run."""
    return render_page(
        "sweep.html",
        index=index,
        runs=tables["runs"],
        means=sweep_lines(index, tables),
        differences=sweep_lines(index, tables, "differences"),
        charts=comparisons_of(index, tables),
        scenario=scenario,
        warnings=warnings,
    )


def _with_interval(row: Mapping[str, float] | None, factor: float) -> str:
    column, form = ("mean", ".4g") if row and "mean" in row else ("difference", "+.3g")
    if not row or math.isnan(value := row[column] * factor):
        return ""
    half = row["ci_high"] * factor - value
    return f"{value:{form}}" if math.isnan(half) else f"{value:{form}} ± {float(f'{half:.2g}'):g}"
