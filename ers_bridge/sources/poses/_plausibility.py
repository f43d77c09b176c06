"""Compares a trace's positions with its times, speeds and yaws, which shows up a wrong unit."""

from __future__ import annotations

import math

from ._motion import PoseValues

_ENOUGH_METRES = 5.0
# A wrong unit shows as a factor: 3.3 for feet, 3.6 for km/h, 2.2 for mph and 1.9 for knots.
_SPEED_FACTOR = 1.8
_LONGEST_GAP_S = 1000
_IMPOSSIBLE_MPS = 200.0
# No vehicle seems faster than this if its ms are read as seconds, or its degrees as metres.
_MILLISECONDS_MPS = 0.1
_DEGREES_MPS = 0.01


class Plausibility:
    def __init__(self) -> None:
        self._moved = 0.0  # by the positions, where a speed is given
        self._driven = 0.0  # by the speeds
        self._oriented = 0.0  # the way for which a yaw is given
        self._aligned = 0.0  # how much of that is along the yaw
        self._forwards = 0.0  # the same, if no vehicle reversed
        self._farthest = 0.0
        self.top_speed = 0.0  # by the positions

    def add(self, seconds: float, before: PoseValues, after: PoseValues) -> float:
        """Take in two samples of one vehicle that follow each other.

        Return the way between them if no vehicle could cover it in that time, and else 0.
        """
        east, north = after[0] - before[0], after[1] - before[1]
        way = math.hypot(east, north)
        self._farthest = max(self._farthest, abs(after[0]) / 2, abs(after[1]))
        if seconds > 0:
            self.top_speed = max(self.top_speed, way / seconds)
        if seconds <= _LONGEST_GAP_S:
            self._compare(seconds, east, north, before, after)
        return way if way > max(_ENOUGH_METRES, _IMPOSSIBLE_MPS * seconds) else 0.0

    def _compare(
        self, seconds: float, east: float, north: float, before: PoseValues, after: PoseValues
    ) -> None:
        way = math.hypot(east, north)
        if not math.isnan(speed := (abs(before[4]) + abs(after[4])) / 2):
            self._moved += way
            self._driven += speed * seconds
        if not math.isnan(yaw := after[3]):
            along = east * math.cos(yaw) + north * math.sin(yaw)
            self._oriented += way
            self._aligned += -along if after[4] < 0 else along
            self._forwards += along

    @property
    def in_degrees(self) -> bool:
        """Tell whether x and y must be longitude and latitude."""
        slow = 0 < self._moved * 10_000 < self._driven
        return slow and self._driven > _ENOUGH_METRES and self._farthest <= 90

    @property
    def maybe_degrees(self) -> bool:
        """Tell whether x and y change as little as degrees do, with no speeds to check them by."""
        return not self._driven and 0 < self.top_speed < _DEGREES_MPS and self._farthest <= 180

    @property
    def maybe_milliseconds(self) -> bool:
        """Tell whether there are no speeds, and all is as slow as if ms were read as seconds."""
        return not self._driven and 0 < self.top_speed < _MILLISECONDS_MPS

    @property
    def yaw_fits(self) -> bool:
        return self._aligned > 0.7 * self._oriented

    def warnings(self) -> list[str]:
        found = []
        low, high = sorted((self._moved, self._driven))
        if high > _ENOUGH_METRES and high > _SPEED_FACTOR * low > 0:
            found.append(
                f"by their speeds the vehicles cover {self._driven:.4g} m, but by their positions"
                f" {self._moved:.4g} m. If a unit of time, position or speed is wrong, give it with"
                " --column ROLE=NAME:UNIT"
            )
        if self._oriented <= _ENOUGH_METRES or self.yaw_fits:
            return found
        if self._forwards > 0.7 * self._oriented:
            found.append(
                "some vehicles move forwards while their velocity says that they reverse. To take"
                " speeds from the positions, give --column speed= --column vx="
            )
        else:
            found.append(
                "the vehicles do not move the way that they point. If the angle is not what it is"
                " read as, give --column yaw=NAME:UNIT (counter-clockwise from x) or"
                " --column compass=NAME:UNIT (clockwise from north)"
            )
        return found
