"""Gathers the frames of the report's map."""

from __future__ import annotations

import numpy as np

from ..metrics import Context, JoinedTable, Metric
from ..report import MOST_LINKS, MapFrames, spread


class Map(Metric):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.frames = MapFrames()

    def add(self, table: JoinedTable) -> None:
        if table.starts_step:
            self.frames.add(table.step_ns, table.snapshot)
        if table.has_radio:
            stations, arrivals = table.traffic.stations, table.traffic.outcomes.arrivals
            shown = arrivals.take(spread(len(arrivals), MOST_LINKS))
            rows = np.full(int(stations["station"].max(initial=-1)) + 2, -1)
            rows[stations["station"]] = stations["row"]
            ends = np.column_stack([table.column("sender", shown), shown["station"]])
            links = rows.take(ends, mode="clip")
            self.frames.add_radio(stations["row"].copy(), links, len(arrivals))
