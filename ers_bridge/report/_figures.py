"""The charts of one run, each with what it shows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ..core import Columns, Floats
from ._charts import MOST_POINTS, Chart, thinned
from ._network import network_charts

_MOST_OWN_CHARTS = 12
_LOSSES = {
    "lost_too_weak": "too weak",
    "lost_sending": "sending",
    "lost_busy_receiving": "busy receiving",
    "lost_collision": "collision",
}
_NOTES = {
    "delivery": "The share of the pairs that was received. A pair is a packet and an equipped"
    " vehicle that it was meant for, at their distance when the packet went on air.",
    "losses": "The share of the pairs lost to each cause. Too weak: lost even with no interference."
    " Sending: the receiver was on air itself. Busy receiving: it had locked onto an earlier frame."
    " Collision: other frames drowned it.",
    "age": "How old the newest message from a neighbour is, averaged over the time between its"
    " receptions.",
    "gap": "The time between two receptions from one neighbour, if it is at most 10 s.",
    "latency": "From the hand-over to the sender's radio until the arrival, with the wait for a"
    " free channel.",
    "sending_delay": "From a packet's making until the hand-over to its radio. It comes from"
    " coupling two simulators in steps, and a real radio would not have it.",
    "busy": "The share of each 100 ms in which a station sensed the channel busy, or sent.",
    "awareness": "The share of all vehicles that an equipped one has lately heard of, by a CAM or a"
    " CPM, or has seen itself.",
    "denm": "The share of the equipped vehicles in its area that had received it.",
    "vehicles": "Present at each step.",
    "pose_age_s": "From the poses' stamp to the step, on the source's clock.",
    "lag_s": "How far the ROS clock had passed the step.",
}
_BAND = " A point is the mean of several values, in a band from their least to their most."


def charts_of(tables: Mapping[str, Columns], own: Mapping[str, Columns]) -> Iterator[Chart]:
    """`own` has a table over time for each name that behaviours recorded."""
    yield from _over_distance(tables["delivery"], tables["age"])
    yield from _of_etsi_messages(tables)
    if "links" in tables:
        yield from network_charts(tables["links"], tables["cells"])
    for name, title in (("latency", "Radio latency"), ("sending_delay", "Stepping delay")):
        if name in tables and len((table := tables[name])["receptions"]):
            milliseconds = next(iter(table.values())) * 1e3
            yield Chart(
                *(name, title, _NOTES[name], table, f"{title.lower()} (ms)", milliseconds),
                *("share of the receptions", {"": table["cumulative_share"]}),
                is_share=True,
                is_stepped=True,
            )
    if len((busy := tables["busy"])["time_s"]) > MOST_POINTS:
        table = thinned(busy["time_s"], busy["busy_ratio"])
        yield _over_time("busy", "Channel busy ratio", _NOTES["busy"], table, "busy ratio")
    elif len(busy["time_s"]):
        yield Chart(
            *("busy", "Channel busy ratio", _NOTES["busy"], busy, "simulated time (s)"),
            *(busy["time_s"], "busy ratio"),
            {"mean": busy["busy_ratio"], "busiest station": busy["busy_ratio_max"]},
        )
    for number, (name, table) in enumerate(list(own.items())[:_MOST_OWN_CHARTS], 1):
        yield _over_time(f"metric{number}", name, "Recorded by a behaviour.", table, name)
    steps = tables["steps"]
    for column, title, label in (
        ("vehicles", "Vehicles", "vehicles"),
        ("pose_age_s", "Age of the poses", "age (s)"),
        ("lag_s", "Lag", "lag (s)"),
    ):
        if column == "vehicles" or np.nan_to_num(steps[column]).any():
            table = thinned(steps["time_s"], steps[column])
            yield _over_time(column.removesuffix("_s"), title, _NOTES[column], table, label)


def _of_etsi_messages(tables: Mapping[str, Columns]) -> Iterator[Chart]:
    if (table := tables.get("awareness")) and len(table["pairs"]):
        yield Chart(
            *("awareness", "Awareness", _NOTES["awareness"], table, "distance (m)", table["to_m"]),
            "share of the vehicles known",
            {"at this distance": table["awareness"], "within it": table["awareness_within"]},
            is_share=True,
        )
    if table := tables.get("denm"):
        rows = (table["raised_s"] == table["raised_s"][0]) & (table["origin"] == table["origin"][0])
        table = {name: column[rows] for name, column in table.items() if name != "origin"}
        if table["vehicles"][0]:
            yield Chart(
                *("denm", "Reach of the first DENM", _NOTES["denm"], table, "delay (s)"),
                *(table["delay_s"], "share reached", {"": table["share"]}),
                is_share=True,
            )


def _over_distance(delivery: Columns, age: Columns) -> Iterator[Chart]:
    def chart(
        name: str, title: str, table: Columns, label: str, lines: Mapping[str, Floats]
    ) -> Chart:
        middles, is_share = (table["from_m"] + table["to_m"]) / 2, table is delivery
        return Chart(
            name, title, _NOTES[name], table, "distance (m)", middles, label, lines, None, is_share
        )

    if len(delivery["pairs"]):
        yield chart(
            "delivery", "Delivery", delivery, "packet delivery ratio", {"": delivery["pdr"]}
        )
        if _LOSSES.keys() <= delivery.keys():
            shares = {label: delivery[name] / delivery["pairs"] for name, label in _LOSSES.items()}
            yield chart("losses", "Losses by cause", delivery, "share of the pairs", shares)
    for name, title in (("age", "Age of information"), ("gap", "Gap between receptions")):
        if len(age["gaps"]):
            lines = {"mean": age[f"{name}_mean_s"], "95th percentile": age[f"{name}_p95_s"]}
            drawn = chart(name, title, age, f"{name} (ms)", {k: v * 1e3 for k, v in lines.items()})
            least, most = lines["mean"].min(), lines["95th percentile"].max()
            yield replace(drawn, is_logarithmic=0 < 30 * least < most)


def _over_time(name: str, title: str, note: str, table: Columns, label: str) -> Chart:
    band = (table["min"], table["max"]) if (table["min"] < table["max"]).any() else None
    return Chart(
        *(name, title, note + _BAND * bool(band), table, "simulated time (s)", table["time_s"]),
        *(label, {"": table["mean"]}, band),
    )
