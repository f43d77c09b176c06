"""All that is gathered from a run's steps and traffic, whether it runs now or was recorded."""

from __future__ import annotations

from array import array
from typing import Any

import numpy as np

from ..core import EMPTY, Columns, Snapshot
from ..radio import NO_STATIONS, Timing, Traffic
from ..report import MOST_LINKS, MapFrames, spread
from ..vehicles import StepInput
from ._keys import Measure
from ._metrics import Metrics


class Measurements:
    def __init__(self, measure: Measure, timing: Timing) -> None:
        self.metrics = Metrics(measure, timing)
        self.map = MapFrames()
        self._series = array("d")  # for each step: its time, vehicles, age and lag
        self._ids: set[bytes] = set()
        self._equipped: set[bytes] = set()
        self._snapshot, self._stations = EMPTY, NO_STATIONS
        self._is_new = False  # the last step's vehicles are not those of the step before

    def add_step(self, time_ns: int, snapshot: Snapshot, given: StepInput) -> None:
        self._is_new = not np.array_equal(snapshot.ids, self._snapshot.ids)
        if self._is_new:
            self._ids.update(snapshot.ids.tolist())
        self._snapshot = snapshot
        self.map.add(time_ns, snapshot)
        delays = (np.nan if ns is None else ns / 1e9 for ns in (given.age_ns, given.lag_ns))
        self._series.extend((time_ns / 1e9, len(snapshot), *delays))

    def add_traffic(self, traffic: Traffic) -> None:
        """Take what crossed the radio from the last step on."""
        self.metrics.add(traffic)
        stations, arrivals = traffic.stations, traffic.outcomes.arrivals
        if self._is_new or len(stations) != len(self._stations):
            self._equipped.update(self._snapshot.ids[stations["row"]].tolist())
        self._stations = stations
        shown = arrivals.take(spread(len(arrivals), MOST_LINKS))
        rows = np.full(int(stations["station"].max(initial=-1)) + 2, -1)
        rows[stations["station"]] = stations["row"]
        ends = np.column_stack([self.metrics.senders_of(shown), shown["station"]])
        self.map.add_radio(stations["row"].copy(), rows.take(ends, mode="clip"), len(arrivals))

    def tables(self) -> dict[str, Columns]:
        times, vehicles, ages, lags = np.reshape(self._series, (-1, 4)).T
        steps = {"time_s": times, "vehicles": vehicles, "pose_age_s": ages, "lag_s": lags}
        return self.metrics.tables() | {"steps": steps}

    def headline(self) -> dict[str, Any]:
        return self.metrics.headline() | {
            "vehicles": len(self._ids),
            "equipped_vehicles": len(self._equipped),
            "most_vehicles_at_once": int(max(self._series[1::4], default=0)),
        }
