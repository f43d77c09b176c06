"""The figures of a sweep: curves for each setting, and headline figures against each key."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..core import Columns, Floats
from ._charts import x_axis
from ._comparison import MOST_LINES, Comparison, Line, Quantity

Keys = Mapping[str, Sequence[Any]]

# The summary's figures that are drawn against each swept key.
_HEADLINE = {
    "pdr": Quantity("packet delivery ratio", is_share=True),
    "busy_ratio": Quantity("channel busy ratio", is_share=True),
    "latency_mean_s": Quantity("mean latency (ms)", 1e3),
    "age_mean_s": Quantity("mean age of information (ms)", 1e3),
    "awareness": Quantity("share of the vehicles known", is_share=True),
    "denm_share": Quantity("share that the DENMs reached", is_share=True),
    "denm_delay_mean_s": Quantity("mean delay of the DENMs (ms)", 1e3),
    "uplink_latency_mean_s": Quantity("mean uplink latency (ms)", 1e3),
    "downlink_latency_mean_s": Quantity("mean downlink latency (ms)", 1e3),
    "uplink_mbps": Quantity("uplink throughput (Mbit/s)"),
    "downlink_mbps": Quantity("downlink throughput (Mbit/s)"),
}
_QUANTITIES = _HEADLINE | {
    "cumulative_share": Quantity("share of the receptions", is_share=True),
    "share": Quantity("share of the area's vehicles reached", is_share=True),
}
# By table: the title, and the column that is drawn.
_CURVES = {
    "delivery": ("Delivery", "pdr"),
    "age": ("Age of information", "age_mean_s"),
    "latency": ("Radio latency", "cumulative_share"),
    "busy": ("Channel busy ratio", "busy_ratio"),
    "awareness": ("Awareness", "awareness"),
    "denm": ("Reach of the DENMs", "share"),
}
_MOST_PANELS, _MOST_RECORDED = 6, 6


def comparisons_of(index: Mapping[str, Any], tables: Mapping[str, Columns]) -> Iterator[Comparison]:
    keys = {key: own for key, own in index["keys"].items() if key != "seed" and len(own) > 1}
    for name, (title, column) in _CURVES.items():
        if table := tables.get(name):
            x, is_log = x_axis(table), name in ("latency", "denm")
            empty = Comparison(name, title, name, x.label, _QUANTITIES[column], is_log=is_log)
            yield from _panels(empty, keys, tables["runs"], table, x.values, column)

    table = _where(tables["differences"], {"table": "delivery"})
    title, x = f"Delivery, less that with {named(index['baseline'])}", x_axis(table)
    y = Quantity("difference in delivery ratio")
    empty = Comparison("difference", title, "differences", x.label, y)
    yield from _panels(empty, keys, tables["runs"], table, x.values, "difference")
    for key in keys:
        yield from _against(key, keys, tables)


def _against(key: str, keys: Keys, tables: Mapping[str, Columns]) -> Iterator[Comparison]:
    """Draw each headline figure, and the mean of each recorded name, against a swept key."""
    figures = [(name, "summary", {"figure": name}, y) for name, y in _HEADLINE.items()]
    recorded = list(dict.fromkeys(tables["metrics"]["name"]))[:_MOST_RECORDED]
    for n, name in enumerate(recorded, 1):
        figures.append((f"metric{n}_{name}", "metrics", {"name": name}, Quantity(f"mean {name}")))
    values, others = keys[key], {other: keys[other] for other in keys if other != key}
    is_number = all(type(value) in (int, float) for value in values)
    ticks = () if is_number else list(map(text_of, values))
    for name, file, wanted, y in figures:
        table = _where(tables[file], wanted)
        x = np.array([v if is_number else values.index(v) for v in table[key].tolist()], float)
        file_name = re.sub(r"[^\w.]", "_", f"{name[:60]}_by_{key[-80:]}", flags=re.ASCII)
        title = f"{y.label[0].upper()}{y.label[1:]} against {key}"
        empty = Comparison(file_name, title, file, key, y, has_bars=True, ticks=ticks)
        yield from _panels(empty, others, tables["runs"], table, x, "mean")


def text_of(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.9g}" if isinstance(value, float) else str(value)


def named(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {text_of(value)}" for key, value in values.items())


def _where(table: Columns, wanted: Mapping[str, Any]) -> Columns:
    rows = np.ones(len(next(iter(table.values()))), bool)
    for key, value in wanted.items():
        rows &= table[key].astype(object) == value
    return {name: column[rows] for name, column in table.items()}


def _panels(
    empty: Comparison, keys: Keys, runs: Columns, table: Columns, x: Floats, column: str
) -> Iterator[Comparison]:
    """Give a figure a line for each setting. If those are too many, the first keys make panels."""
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
            numbers = (own[name][order] * empty.y.factor for name in (column, "ci_low", "ci_high"))
            label = ", ".join(map(text_of, values))
            if failed := (_where(runs, wanted)["status"] != "ok").sum():
                label += f" ({failed} failed)"
            lines.append(Line(label.strip(), own[" x"][order], *numbers))
        if any(np.isfinite(line.y).any() for line in lines):
            yield replace(
                empty,
                name=f"{empty.name}_{number}" if len(panels) > 1 else empty.name,
                title=f"{empty.title}, with {named(fixed)}" if fixed else empty.title,
                lines=lines,
                legend=", ".join(inner) + (f" (with {named(fixed)})" if fixed else ""),
                variants=len(keys[inner[-1]]) if len(inner) > 1 else 1,
            )
