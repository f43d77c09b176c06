"""Measures a source, for `ers-bridge info`."""

from __future__ import annotations

import math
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
    def of(cls, source: Source) -> SourceSummary:
        ids: set[bytes] = set()
        low, high = np.full(3, np.inf), np.full(3, -np.inf)
        frame, most = "", 0
        for snapshot in with_progress(source.snapshots(), "measuring", "snapshots"):
            placed = snapshot.take(np.flatnonzero(np.isfinite(snapshot.poses).all(axis=1)))
            if len(placed):
                ids.update(placed.ids.tolist())
                low = np.minimum(low, placed.poses[:, :3].min(axis=0))
                high = np.maximum(high, placed.poses[:, :3].max(axis=0))
                frame, most = frame or placed.frame_id, max(most, len(placed))
        if not ids:
            raise SourceError("no vehicle is there in the time chosen")
        return cls(frame, len(ids), most, low.tolist(), high.tolist())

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
