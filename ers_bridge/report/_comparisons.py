"""The figures of a sweep: curves for each setting, and headline figures against each key."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..core import Columns, Table
from ._comparison import MOST_LINES, Comparison, Line

Keys = Mapping[str, Sequence[Any]]

# Each figure's words, and the factor into the unit that they name.
HEADLINE = {
    "pdr": ("packet delivery ratio", 1),
    "busy_ratio": ("channel busy ratio", 1),
    "latency_mean_s": ("mean latency (ms)", 1e3),
    "age_mean_s": ("mean age of information (ms)", 1e3),
}
_SHARES = ("pdr", "busy_ratio", "cumulative_share", "awareness", "share", "denm_share")
_FURTHER = {
    "awareness": ("share of the vehicles known", 1),
    "denm_share": ("share that the DENMs reached", 1),
    "denm_delay_mean_s": ("mean delay of the DENMs (ms)", 1e3),
    "uplink_latency_mean_s": ("mean uplink latency (ms)", 1e3),
    "downlink_latency_mean_s": ("mean downlink latency (ms)", 1e3),
    "uplink_mbps": ("uplink throughput (Mbit/s)", 1),
    "downlink_mbps": ("downlink throughput (Mbit/s)", 1),
}
# The table, its figure, the title, and the y axis with its factor.
_CURVES = (
    ("delivery", "pdr", "Delivery", *HEADLINE["pdr"]),
    ("age", "age_mean_s", "Age of information", *HEADLINE["age_mean_s"]),
    ("latency", "cumulative_share", "Radio latency", "share of the receptions", 1),
    ("busy", "busy_ratio", "Channel busy ratio", *HEADLINE["busy_ratio"]),
    ("awareness", "awareness", "Awareness", "share of the vehicles known", 1),
    ("denm", "share", "Reach of the DENMs", "share of the area's vehicles reached", 1),
)
_MOST_PANELS, _MOST_OWN = 6, 6


def comparisons_of(index: Mapping[str, Any], tables: Mapping[str, Columns]) -> Iterator[Comparison]:
    keys = {key: own for key, own in index["keys"].items() if key != "seed" and len(own) > 1}
    runs = tables["runs"]
    for name, figure, title, label, factor in _CURVES:
        if (table := tables.get(name)) is None:
            continue
        x_label, x = _abscissa(name, table)
        form = Comparison(
            *(name, title, name, x_label, label, []),
            is_share=figure in _SHARES,
            is_logarithmic=name in ("latency", "denm"),
        )
        yield from _panels(form, keys, runs, table, x, figure, factor)

    table = _where(tables["differences"], {"table": "delivery"})
    x_label, x = _abscissa("delivery", table)
    title = f"Delivery, less that with {named(index['baseline'])}"
    form = Comparison(
        "difference", title, "differences", x_label, "difference in delivery ratio", []
    )
    yield from _panels(form, keys, runs, table, x, "difference", 1)

    figures = [
        (name, "summary", {"figure": name}, *words) for name, words in (HEADLINE | _FURTHER).items()
    ]
    for name in list(dict.fromkeys(tables["metrics"]["name"]))[:_MOST_OWN]:
        figures.append((name, "metrics", {"name": name}, f"mean {name}", 1))
    for (key, values), (number, one) in itertools.product(keys.items(), enumerate(figures)):
        name, file, wanted, label, factor = one
        table = _where(tables[file], wanted)
        is_number = all(type(value) in (int, float) for value in values)
        x = np.array([v if is_number else values.index(v) for v in table[key].tolist()], float)
        name = (
            name if file == "summary" else f"metric{number - len(HEADLINE | _FURTHER) + 1}_{name}"
        )
        form = Comparison(
            re.sub(r"[^\w.]", "_", f"{name[:60]}_by_{key[-80:]}", flags=re.ASCII),
            *(f"{label[0].upper()}{label[1:]} against {key}", file, key, label, []),
            has_bars=True,
            ticks=() if is_number else list(map(text_of, values)),
            is_share=name in _SHARES,
        )
        others = {other: own for other, own in keys.items() if other != key}
        yield from _panels(form, others, runs, table, x, "mean", factor)


def text_of(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.9g}" if isinstance(value, float) else str(value)


def named(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {text_of(value)}" for key, value in values.items())


def _abscissa(name: str, table: Columns) -> tuple[str, Table]:
    if name == "latency":
        return "latency (ms)", table["latency_s"] * 1e3
    if name == "denm":
        return "time since the first DENM (ms)", table["delay_s"] * 1e3
    if name == "busy":
        return "simulated time (s)", table["time_s"]
    return "distance (m)", (table["from_m"] + table["to_m"]) / 2


def _where(table: Columns, wanted: Mapping[str, Any]) -> Columns:
    rows = np.ones(len(next(iter(table.values()))), bool)
    for key, value in wanted.items():
        rows &= table[key].astype(object) == value
    return {name: column[rows] for name, column in table.items()}


def _panels(
    form: Comparison,
    keys: Keys,
    runs: Columns,
    table: Columns,
    x: Table,
    figure: str,
    factor: float,
) -> Iterator[Comparison]:
    """The last keys make the lines. If those would be too many, the first make several panels."""
    names, table = list(keys), {**table, " x": x}
    split = 0
    while split < len(names) - 1 and math.prod(len(keys[n]) for n in names[split:]) > MOST_LINES:
        split += 1
    outer, inner = names[:split], names[split:]
    settings = list(itertools.product(*(keys[name] for name in inner)))
    panels = [
        (dict(zip(outer, values, strict=True)), settings[at : at + MOST_LINES])
        for values in itertools.islice(itertools.product(*(keys[n] for n in outer)), _MOST_PANELS)
        for at in range(0, len(settings), MOST_LINES)
    ][:_MOST_PANELS]
    for number, (fixed, shown) in enumerate(panels, 1):
        lines = []
        for values in shown:
            wanted = fixed | dict(zip(inner, values, strict=True))
            own = _where(table, wanted)
            order = np.argsort(own[" x"], kind="stable")
            numbers = (own[name][order] * factor for name in (figure, "ci_low", "ci_high"))
            failed = (_where(runs, wanted)["status"] != "ok").sum()
            label = ", ".join(map(text_of, values)) + f" ({failed} failed)" * bool(failed)
            lines.append(Line(label.strip(), own[" x"][order], *numbers))
        if any(np.isfinite(line.y).any() for line in lines):
            yield replace(
                form,
                name=form.name + f"_{number}" * (len(panels) > 1),
                title=form.title + f", with {named(fixed)}" * bool(fixed),
                lines=lines,
                legend=", ".join(inner) + f" (with {named(fixed)})" * bool(fixed),
                variants=len(keys[inner[-1]]) if len(inner) > 1 else 1,
            )
