"""Compares a trace's positions with its times, speeds and yaws, which shows up a wrong unit."""

import math
from collections import Counter

import numpy as np

from ...core import Counters
from ._blocks import Block, Column, TrackState
from ._motion import Moves

_ENOUGH_METRES = 5.0
# A wrong unit shows as a factor: 3.3 for feet, 3.6 for km/h, 2.2 for mph and 1.9 for knots.
_SPEED_FACTOR = 1.8
_LONGEST_GAP_S = 1000
_IMPOSSIBLE_MPS = 200.0
# No vehicle seems faster than this if its ms are read as seconds, or its degrees as metres.
_MILLISECONDS_MPS = 0.1
_DEGREES_MPS = 0.01
_NEARLY_ALL = 0.9
_FEW_MOVES = 2
_TIME_UNITS = {"ms": 1e3, "us": 1e6, "ns": 1e9}  # how many are in a second
_ENOUGH_STRAIGHT_METRES = 20.0


class Plausibility:
    def __init__(self) -> None:
        self._state = TrackState()
        self._moved = 0.0  # by the positions, where a speed is given
        self._driven = 0.0  # by the speeds
        self._oriented = 0.0  # the way for which a yaw is given
        self._aligned = 0.0  # how much of that is along the yaw
        self._forwards = 0.0  # the same, if no vehicle reversed
        self._straight = 0j  # along and across the yaw, where that does not change
        self._farthest = 0.0
        self._moves = self._impossible = 0
        # Moves are counted, so that no single odd one decides.
        self._slower: Counter[float] = Counter()  # than these speeds
        self._with_speed = 0
        self._fitting: Counter[str] = Counter()  # their speeds, if the time has this unit
        self.top_speed = 0.0  # by the positions

    def add(self, block: Block, yaw: Column, speed: Column, moves: Moves) -> None:
        """Take in a block's moves. `yaw` and `speed` are NaN where the source gives none."""
        self._state.begin(block["vehicle"])
        mean_speed = (abs(speed) + abs(self._state.previous("speed", speed))) / 2
        straight = yaw == self._state.previous("yaw", yaw)
        way, seconds = np.hypot(moves.east, moves.north), moves.seconds
        mps = np.where(moves.joins | moves.bursts, 0, way / seconds)
        self._moves += int(np.count_nonzero(mps))
        self._impossible += int(((mps > _IMPOSSIBLE_MPS) & ~(mean_speed > mps / 2)).sum())
        self.top_speed = mps.max(initial=self.top_speed)
        for limit in (_MILLISECONDS_MPS, _DEGREES_MPS):
            self._slower[limit] += int(((mps > 0) & (mps < limit)).sum())
        factors = (mean_speed / mps)[(mps > 0) & (mean_speed > 0)]
        self._with_speed += len(factors)
        for unit, count in _TIME_UNITS.items():
            self._fitting[unit] += int(((factors > count / 2) & (factors < count * 2)).sum())
        far = np.fmax(abs(block["x"]) / 2, abs(block["y"]))
        self._farthest = np.fmax.reduce(far, initial=self._farthest)

        usable = ~(moves.joins | moves.jumps) & (seconds <= _LONGEST_GAP_S)
        rows = usable & ~np.isnan(mean_speed)
        self._moved += way[rows].sum()
        self._driven += (mean_speed * seconds)[rows].sum()
        rows = usable & ~np.isnan(yaw) & ~(abs(block["across"]) > abs(speed) / 3)
        turned = (moves.east + 1j * moves.north)[rows] * np.exp(-1j * yaw[rows])
        self._oriented += way[rows].sum()
        self._aligned += np.where(speed[rows] < 0, -turned.real, turned.real).sum()
        self._forwards += turned.real.sum()
        in_lane = abs(turned.imag) < 0.3 + 0.1 * turned.real  # degrees are rounded to 0.1 m
        self._straight += turned[straight[rows] & in_lane].sum()

    @property
    def time_unit(self) -> str:
        """The unit of time with which most moves fit their speeds, if that is not the one read."""
        enough = max(_FEW_MOVES, self._with_speed / 2)
        return next((unit for unit, count in self._fitting.items() if count > enough), "")

    @property
    def in_degrees(self) -> bool:
        """Tell whether x and y must be longitude and latitude."""
        slow = 0 < self._moved * 10_000 < self._driven
        return slow and self._driven > _ENOUGH_METRES and self._farthest <= 90

    @property
    def maybe_degrees(self) -> bool:
        """Tell whether x and y change as little as degrees do, with no speeds to check them by."""
        return self._is_slower(_DEGREES_MPS) and self._farthest <= 180

    @property
    def maybe_milliseconds(self) -> bool:
        """Tell whether there are no speeds, and all is as slow as if ms were read as seconds."""
        return self._is_slower(_MILLISECONDS_MPS)

    def _is_slower(self, mps: float) -> bool:
        return not self._driven and self._slower[mps] > _NEARLY_ALL * self._moves

    @property
    def too_fast(self) -> bool:
        return self._impossible > max(1, self._moves / 2)

    @property
    def yaw_fits(self) -> bool:
        return self._aligned > 0.7 * self._oriented

    @property
    def skew(self) -> float:
        """The angle from the yaws to the direction of travel on straight roads, or 0."""
        enough = self._straight.real > _ENOUGH_STRAIGHT_METRES
        return round(math.atan2(self._straight.imag, self._straight.real), 5) if enough else 0.0

    def warn(self, counters: Counters, *, geodetic: bool) -> None:
        low, high = sorted((self._moved, self._driven))
        if self.time_unit:
            counters.note(
                "speed_unit",
                f"the speeds are {_TIME_UNITS[self.time_unit]:g} times what the positions show. If"
                " a unit of time or position is wrong, give it with --column ROLE=NAME:UNIT",
            )
        elif high > _ENOUGH_METRES and high > _SPEED_FACTOR * low > 0:
            counters.note(
                "speed_unit",
                f"by their speeds the vehicles cover {self._driven:.4g} m, but by their positions"
                f" {self._moved:.4g} m. If a unit of time, position or speed is wrong, give it with"
                " --column ROLE=NAME:UNIT",
            )
        if self._oriented <= _ENOUGH_METRES or self.yaw_fits:
            return
        if self._forwards > 0.7 * self._oriented:
            text = (
                "some vehicles move forwards while their velocity says that they reverse. To take"
                " speeds from the positions, give --column speed= --column vx="
            )
        else:
            text = (
                "the vehicles do not move the way that they point. If the angle is not what it is"
                " read as, give --column yaw=NAME:UNIT (counter-clockwise from x) or"
                " --column compass=NAME:UNIT (clockwise from north)"
            )
            if geodetic:
                text += ". Or latitude and longitude are swapped"
        counters.note("direction", text)
