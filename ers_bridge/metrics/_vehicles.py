"""How many vehicles there are, and how old their poses are."""

from __future__ import annotations

from array import array
from typing import Any

import numpy as np

from ..core import EMPTY, Columns
from ._joined import JoinedTable
from ._metric import Context, Metric


class Vehicles(Metric):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._steps = array("d")  # for each: its time, vehicles, age and lag
        self._ids: set[bytes] = set()
        self._equipped: set[bytes] = set()
        self._last_ids, self._last_stations = EMPTY.ids, 0

    def add(self, table: JoinedTable) -> None:
        ids, rows = table.snapshot.ids, table.traffic.stations["row"]
        if not np.array_equal(ids, self._last_ids) or len(rows) != self._last_stations:
            self._ids.update(ids.tolist())
            self._equipped.update(ids[rows].tolist())
            self._last_ids, self._last_stations = ids, len(rows)
        if table.starts_step:
            delays_ns = table.given.age_ns, table.given.lag_ns
            delays_s = (np.nan if ns is None else ns / 1e9 for ns in delays_ns)
            self._steps.extend((table.step_ns / 1e9, len(ids), *delays_s))

    def tables(self) -> dict[str, Columns]:
        times, vehicles, ages, lags = np.reshape(self._steps, (-1, 4)).T
        return {"steps": {"time_s": times, "vehicles": vehicles, "pose_age_s": ages, "lag_s": lags}}

    def headline(self) -> dict[str, Any]:
        return {
            "vehicles": len(self._ids),
            "equipped_vehicles": len(self._equipped),
            "most_vehicles_at_once": int(max(self._steps[1::4], default=0)),
        }
