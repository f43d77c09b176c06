"""The charts of a network with base stations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..core import Columns
from ._charts import MOST_POINTS, Chart, literal
from ._map import spread

_TIME = "simulated time (s)"
_MOST_VEHICLES = 4
# The name, the title, the end of its columns' names, the y axis with its factor, and the note.
_OF_LINKS = (
    (
        *("link_latency", "Latency by direction", "_latency_mean_s", "latency (ms)", 1e3),
        "The mean over the packets that arrived in each 100 ms. Uplink is to the server, and"
        " downlink is from it.",
    ),
    (
        *("throughput", "Throughput", "_mbps", "throughput (Mbit/s)", 1),
        "The payload that arrived in each 100 ms, summed over all receivers.",
    ),
)


def network_charts(links: Columns, cells: Columns) -> Iterator[Chart]:
    starts = spread(len(links["time_s"]), MOST_POINTS)
    if not len(starts):
        return
    with np.errstate(invalid="ignore"):
        shown = {
            name: np.add.reduceat(np.nan_to_num(one), starts)
            / np.add.reduceat(~np.isnan(one), starts, dtype=int)
            for name, one in links.items()
        }
    times = shown["time_s"]
    for name, title, end, label, factor, note in _OF_LINKS:
        lines = {
            column.removesuffix(end).replace("_", " "): values * factor
            for column, values in shown.items()
            if column.endswith(end) and np.nan_to_num(values).any()
        }
        if lines:
            yield Chart(name, title, note, shown, _TIME, times, label, lines)

    names = list(dict.fromkeys(filter(None, cells["cell"])))
    numbers = np.array([names.index(one) + 1 if one else 0 for one in cells["cell"]], float)
    lines = {}
    for vehicle, _ in Counter(cells["vehicle"]).most_common(_MOST_VEHICLES):
        own = cells["vehicle"] == vehicle
        rows = cells["time_s"][own].searchsorted(times, "right")
        lines[f"vehicle {literal(vehicle, 12)}"] = np.append(np.nan, numbers[own])[rows]
    if names:
        key = ", ".join(f"{number} is {name}" for number, name in enumerate(["none", *names]))
        note = f"For the vehicles that changed it most often. Cell {key}."
        table = {"time_s": times} | lines
        yield Chart("cells", "Serving cell", note, table, _TIME, times, "cell", lines)
