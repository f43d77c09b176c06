"""For a network with base stations: latency and throughput by direction, and the serving cells."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from ..core import Columns, Floats, Snapshot, rounded
from ..ers import seconds
from ..radio import RollingTable, Traffic
from ..simulators import SimulatedRadio
from ..vehicles import Run
from ._distribution import Distribution
from ._extras import Extra
from ._scenario import Scenario

DIRECTIONS = ("uplink", "downlink", "between_vehicles")
_WINDOW_NS = 100_000_000


class Links(Extra):
    def __init__(self, scenario: Scenario, radio: SimulatedRadio, run: Run) -> None:
        super().__init__(run)
        self._radio, self._after_ns = radio, seconds(scenario.measure.after_s)
        self._servers = [unit.id.encode() for unit in scenario.fixed if unit.type == "server"]
        self._sends = RollingTable("air_ns", sender="i4", size="i4")
        self._latency = Distribution(len(DIRECTIONS))
        # For each window and direction: the receptions, their bytes, and their latencies' sum.
        self._sums: dict[int, Floats] = defaultdict(lambda: np.zeros((3, len(DIRECTIONS))))

    def take(self, traffic: Traffic, snapshot: Snapshot) -> None:
        sends, stations, arrivals = self._sends, traffic.stations, traffic.outcomes.arrivals
        sends.forget_before(traffic.start_ns - self.run.timing.keep_ns)
        sends.add(traffic.sends)
        arrivals = arrivals[sends["air_ns"][sends.rows_of(arrivals)] >= self._after_ns]
        rows = sends.rows_of(arrivals)
        server = stations["station"][np.isin(snapshot.ids[stations["row"]], self._servers)]
        ends = [np.isin(one, server) for one in (arrivals["station"], sends["sender"][rows])]
        ways = np.select(ends, [0, 1], 2)
        latencies = (arrivals["time_ns"] - sends["air_ns"][rows]).astype(float)
        self._latency.add(latencies, ways)
        windows = arrivals["time_ns"] // _WINDOW_NS
        for window in np.unique(windows).tolist():
            own = windows == window
            weights = None, sends["size"][rows[own]], latencies[own]
            self._sums[window] += [np.bincount(ways[own], one, len(DIRECTIONS)) for one in weights]

    def tables(self) -> dict[str, Columns]:
        windows = np.arange(self._after_ns // _WINDOW_NS, -(-self._end_ns // _WINDOW_NS))
        sums = np.reshape([self._sums[one] for one in windows.tolist()], (-1, 3, len(DIRECTIONS)))
        links = {"time_s": (windows + 1) * _WINDOW_NS / 1e9}
        for way, (counts, sizes, latencies) in zip(DIRECTIONS, sums.T, strict=True):
            links[f"{way}_mbps"] = sizes * 8e3 / _WINDOW_NS
            links[f"{way}_latency_mean_s"] = latencies / np.where(counts, counts, np.nan) / 1e9
        times, vehicles, cells = np.array(self._radio.cells, object).reshape(-1, 3).T
        changes = {"time_s": times.astype(float) / 1e9, "vehicle": vehicles, "cell": cells}
        return {"links": links, "cells": changes}

    def headline(self) -> dict[str, Any]:
        sizes = sum(self._sums.values(), np.zeros((3, len(DIRECTIONS))))[1]
        figures, duration_ns = {}, self._end_ns - self._after_ns
        for number, way in enumerate(DIRECTIONS):
            own = slice(number, number + 1)
            figures[f"{way}_latency_mean_s"] = self._latency.mean(own)
            figures[f"{way}_latency_p95_s"] = self._latency.quantile(0.95, own)
            figures[f"{way}_mbps"] = (
                sizes[number] * 8e3 / duration_ns if duration_ns > 0 else np.nan
            )
        last: dict[str, str] = {}
        handovers = 0
        for _, vehicle, cell in self._radio.cells:
            if cell:
                handovers += last.get(vehicle, cell) != cell
                last[vehicle] = cell
        return {name: rounded(value) for name, value in figures.items()} | {"handovers": handovers}

    @property
    def _end_ns(self) -> int:
        return min(self.run.radio_ns - 1, self.run.end_ns)
