"""Chooses the points of a path history, so that straight lines between them follow the road."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from ..core import Pose
from ._messages import NO_ALTITUDE, NO_DELTA_ALTITUDE, PathPoint

# These are the values of the CAR 2 CAR Communication Consortium's system profile.
_LONGEST_CHORD_M, _MOST_ERROR_M, _LENGTH_M, _MOST_POINTS = 22.5, 0.47, 200, 23
_MOST_DELTA = 131_071


class _Sample(NamedTuple):
    pose: Pose
    fix: Sequence[int]
    time_ms: int


class PathHistory:
    def __init__(self) -> None:
        self._points: deque[_Sample] = deque(maxlen=_MOST_POINTS)  # the newest first
        self._last: _Sample | None = None

    def add(self, pose: Pose, fix: Sequence[int], time_ms: int) -> None:
        last, self._last = self._last, _Sample(pose, fix, time_ms)
        if last is None:
            self._points.append(self._last)
        elif last.time_ms > (point := self._points[0]).time_ms:
            chord = math.dist(pose[:2], point.pose[:2])
            turn = abs(math.remainder(pose.yaw - point.pose.yaw, math.tau))
            # The second is how far an arc with this turn is from its chord.
            if chord > _LONGEST_CHORD_M or chord / 2 * math.tan(turn / 4) > _MOST_ERROR_M:
                self._points.appendleft(last)

    def points(self, pose: Pose, fix: Sequence[int], time_ms: int) -> tuple[PathPoint, ...]:
        """Return the way back from here. A jump that no PathPoint can hold ends it."""
        found, metres = [], 0.0
        for point in self._points:
            north, east, up = (then - now for then, now in zip(point.fix, fix[:3], strict=False))
            if metres >= _LENGTH_M or max(abs(north), abs(east)) > _MOST_DELTA:
                break
            if point.time_ms < time_ms:
                up = NO_DELTA_ALTITUDE if fix[2] == NO_ALTITUDE or abs(up) > 12_700 else up
                tens = min(max(round((time_ms - point.time_ms) / 10), 1), 65_535)
                found.append(PathPoint(north, east, up, tens))
                metres += math.dist(pose[:2], point.pose[:2])
                pose, fix, time_ms = point
        return tuple(found)
