"""Measures a source, for `ers-bridge info`."""

from __future__ import annotations

import itertools
import math
from array import array
from dataclasses import dataclass

import numpy as np

from ...core import SourceError, with_progress
from ._source import Source

# Room for antennas and roadside units, since Veins throws outside its playground.
_MARGIN = 50


@dataclass(frozen=True)
class SourceSummary:
    frame: str
    vehicles: int
    most_at_once: int
    low: list[float]  # x, y and z
    high: list[float]

    @classmethod
    def of(cls, source: Source, duration_ns: int | None = None) -> SourceSummary:
        """Measure the source from its start, for so long or to its end."""
        last_ns = source.start_ns + min(source.duration_ns, duration_ns or source.duration_ns)
        ids: set[bytes] = set()
        low, high = np.full(3, np.inf), np.full(3, -np.inf)
        frame, arrivals, departures = "", array("q"), array("q")
        surveys = itertools.chain.from_iterable(
            timeline.survey(source.start_ns, last_ns, source.settings)
            for timeline in source.contents.timelines
        )
        for part in with_progress(surveys, "measuring", "pieces"):
            ids.update(part.ids.tolist())
            arrivals.extend(part.arrivals_ns.tolist())
            departures.extend(part.departures_ns.tolist())
            if len(part.places):
                low = np.minimum(low, [column.min() for column in part.places.T])
                high = np.maximum(high, [column.max() for column in part.places.T])
                frame = frame or part.frame
        if not ids:
            raise SourceError("no vehicle is there in the time chosen")
        gone = np.searchsorted(np.sort(departures), np.sort(arrivals), "right")
        most = int((np.arange(len(arrivals)) + 1 - gone).max())
        return cls(frame, len(ids), min(most, len(ids)), low.tolist(), high.tolist())

    def ini_lines(self) -> list[str]:
        """OMNeT++'s y points down, so its zero is the corner with the least x and the most y."""
        left, top = math.floor(self.low[0]) - _MARGIN, math.ceil(self.high[1]) + _MARGIN
        floor = math.floor(self.low[2])
        settings = {
            "manager.originX": left,
            "manager.originY": top,
            "manager.originZ": floor,
            "playgroundSizeX": math.ceil(self.high[0]) + _MARGIN - left,
            "playgroundSizeY": top - math.floor(self.low[1]) + _MARGIN,
            "playgroundSizeZ": math.ceil(self.high[2]) + _MARGIN - floor,
        }
        return [f"*.{name} = {metres}m" for name, metres in settings.items()]
