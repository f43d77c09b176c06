"""The charts of one run. Their captions are in templates/chart.html."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from ..core import Columns, Floats
from ..radio import LOSS_CAUSES
from ._charts import Axis, Chart, literal, x_axis
from ._map import spread

_MOST_POINTS, _MOST_RECORDED, _MOST_VEHICLES = 600, 12, 4


def charts_of(tables: Mapping[str, Columns], recorded: Mapping[str, Columns]) -> Iterator[Chart]:
    """`recorded` has a table over time for each name that behaviours recorded."""
    yield from _over_distance(tables["delivery"], tables["age"])
    yield from _of_etsi_messages(tables)
    if "links" in tables and len(tables["links"]["time_s"]):
        yield from _of_network(tables["links"], tables["cells"])
    for name, title in (("latency", "Radio latency"), ("sending_delay", "Stepping delay")):
        if name in tables and len((table := tables[name])["receptions"]):
            x = Axis(f"{title.lower()} (ms)", x_axis(table).values)
            y_label, lines = "share of the receptions", {"": table["cumulative_share"]}
            yield Chart(name, title, table, x, y_label, lines, is_share=True, is_stepped=True)
    if len((busy := tables["busy"])["time_s"]) > _MOST_POINTS:
        yield _over_time("busy", "Channel busy ratio", _thinned(busy, "busy_ratio"), "busy ratio")
    elif len(busy["time_s"]):
        lines = {"mean": busy["busy_ratio"], "busiest station": busy["busy_ratio_max"]}
        yield Chart("busy", "Channel busy ratio", busy, x_axis(busy), "busy ratio", lines)
    for number, (name, table) in enumerate(list(recorded.items())[:_MOST_RECORDED], 1):
        yield _over_time(f"metric{number}", name, table, name, "Recorded by a behaviour.")
    steps = tables["steps"]
    yield _over_time("vehicles", "Vehicles", _thinned(steps, "vehicles"), "vehicles")
    if np.nan_to_num(steps["pose_age_s"]).any():
        yield _over_time("pose_age", "Age of the poses", _thinned(steps, "pose_age_s"), "age (s)")
    if np.nan_to_num(steps["lag_s"]).any():
        yield _over_time("lag", "Lag", _thinned(steps, "lag_s"), "lag (s)")


def _over_distance(delivery: Columns, age: Columns) -> Iterator[Chart]:
    if len(pairs := delivery["pairs"]):
        x, y_label, lines = x_axis(delivery), "packet delivery ratio", {"": delivery["pdr"]}
        yield Chart("delivery", "Delivery", delivery, x, y_label, lines, is_share=True)
        if f"lost_{LOSS_CAUSES[0]}" in delivery:
            y_label = "share of the pairs"
            lines = {why.replace("_", " "): delivery[f"lost_{why}"] / pairs for why in LOSS_CAUSES}
            yield Chart("losses", "Losses by cause", delivery, x, y_label, lines, is_share=True)
    for name, title in (("age", "Age of information"), ("gap", "Gap between receptions")):
        if len(age["gaps"]):
            mean, p95 = age[f"{name}_mean_s"], age[f"{name}_p95_s"]
            lines = {"mean": mean * 1e3, "95th percentile": p95 * 1e3}
            is_wide = 0 < 30 * mean.min() < p95.max()
            yield Chart(name, title, age, x_axis(age), f"{name} (ms)", lines, is_log=is_wide)


def _of_etsi_messages(tables: Mapping[str, Columns]) -> Iterator[Chart]:
    if (table := tables.get("awareness")) and len(table["pairs"]):
        x, y_label = Axis("distance (m)", table["to_m"]), "share of the vehicles known"
        lines = {"at this distance": table["awareness"], "within it": table["awareness_within"]}
        yield Chart("awareness", "Awareness", table, x, y_label, lines, is_share=True)
    if table := tables.get("denm"):
        rows = (table["raised_s"] == table["raised_s"][0]) & (table["origin"] == table["origin"][0])
        table = {name: column[rows] for name, column in table.items() if name != "origin"}
        if table["vehicles"][0]:
            title, x = "Reach of the first DENM", Axis("delay (s)", table["delay_s"])
            yield Chart(
                "denm", title, table, x, "share reached", {"": table["share"]}, is_share=True
            )


def _of_network(links: Columns, cells: Columns) -> Iterator[Chart]:
    starts = spread(len(links["time_s"]), _MOST_POINTS)
    with np.errstate(invalid="ignore"):
        table = {
            name: np.add.reduceat(np.nan_to_num(column), starts)
            / np.add.reduceat(~np.isnan(column), starts, dtype=int)
            for name, column in links.items()
        }
    x = x_axis(table)
    if lines := _by_direction(table, "_latency_mean_s", 1e3):
        yield Chart("link_latency", "Latency by direction", table, x, "latency (ms)", lines)
    if lines := _by_direction(table, "_mbps", 1):
        yield Chart("throughput", "Throughput", table, x, "throughput (Mbit/s)", lines)

    names = list(dict.fromkeys(["", *cells["cell"]]))  # the first stands for no cell
    numbers, lines = np.array([names.index(cell) for cell in cells["cell"]], float), {}
    for vehicle, _ in Counter(cells["vehicle"]).most_common(_MOST_VEHICLES):
        own = cells["vehicle"] == vehicle
        rows = cells["time_s"][own].searchsorted(x.values, "right")
        lines[f"vehicle {literal(vehicle, 12)}"] = np.append(np.nan, numbers[own])[rows]
    if len(names) > 1:
        key = ", ".join(f"{number} is {name or 'none'}" for number, name in enumerate(names))
        caption = f"For the vehicles that changed it most often. Cell {key}."
        yield Chart(
            "cells", "Serving cell", {"time_s": x.values} | lines, x, "cell", lines, caption
        )


def _by_direction(table: Columns, suffix: str, factor: float) -> dict[str, Floats]:
    return {
        name.removesuffix(suffix).replace("_", " "): column * factor
        for name, column in table.items()
        if name.endswith(suffix) and np.nan_to_num(column).any()
    }


def _over_time(name: str, title: str, table: Columns, y_label: str, caption: str = "") -> Chart:
    band = (table["min"], table["max"]) if (table["min"] < table["max"]).any() else None
    return Chart(name, title, table, x_axis(table), y_label, {"": table["mean"]}, caption, band)


def _thinned(table: Columns, column: str) -> Columns:
    """Cut a column's known values into at most _MOST_POINTS groups, and sum up each group."""
    is_known = ~np.isnan(table[column])
    times_s, values = table["time_s"][is_known], table[column][is_known]
    starts = spread(len(values), _MOST_POINTS)
    counts = np.diff(starts, append=len(values))
    return {
        "time_s": np.add.reduceat(times_s, starts) / counts,
        "mean": np.add.reduceat(values, starts) / counts,
        "min": np.minimum.reduceat(values, starts),
        "max": np.maximum.reduceat(values, starts),
    }
