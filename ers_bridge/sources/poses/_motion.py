"""Derives the yaw, speed and yaw rate that a source does not give."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...core import Snapshot
from ._geometry import ZERO, Vector

PoseValues = tuple[
    float, float, float, float, float, float
]  # as Pose; NaN is what is to be derived

# A direction of travel is taken over at least this many metres, so that noise does not spin it.
_STRIDE = 0.25


class Row(NamedTuple):
    pose: PoseValues
    id: str = ""
    type: str = ""
    size: Vector = ZERO


def has_position(pose: PoseValues) -> bool:
    return math.isfinite(pose[0] + pose[1] + pose[2])


def is_incomplete(row: Row) -> bool:
    return math.isnan(sum(row.pose[3:]))


def snapshot_of(stamp_ns: int, frame: str, rows: Sequence[Row]) -> Snapshot:
    return Snapshot.of(
        stamp_ns,
        frame,
        [row.id for row in rows],
        [row.pose for row in rows],
        types=[row.type for row in rows],
        sizes=[row.size for row in rows],
    )


class MotionEstimator:
    """Follows one vehicle. Each value comes from a sample and the one before it."""

    __slots__ = ("_anchor", "_last", "_rate", "_speed", "_yaw")

    def __init__(self) -> None:
        self._last: tuple[int, float, float] | None = None
        self._anchor: tuple[float, float] | None = None  # where the yaw was last known
        self._yaw = math.nan
        self._speed = self._rate = 0.0

    @classmethod
    def looking_ahead(cls, samples: Iterable[tuple[int, PoseValues]]) -> MotionEstimator:
        """Return one whose first sample gets its values from those that follow."""
        ahead, motion = cls(), cls()
        for count, (stamp_ns, pose) in enumerate(samples):
            ahead.complete(stamp_ns, pose)
            if count == 1:
                motion._speed, motion._rate = ahead._speed, ahead._rate
            if math.isnan(motion._yaw):
                motion._yaw = ahead._yaw
            if count and not math.isnan(motion._yaw):
                break
        return motion

    def complete(self, stamp_ns: int, pose: PoseValues) -> PoseValues:
        x, y, z, yaw, speed, rate = pose
        oriented = not math.isnan(yaw)
        if oriented or self._anchor is None:
            self._anchor = x, y
        elif math.dist(self._anchor, (x, y)) >= _STRIDE:
            yaw = yaw_of(x - self._anchor[0], y - self._anchor[1], speed)
            self._anchor = x, y
        if math.isnan(yaw):
            yaw = self._yaw

        if self._last is not None and stamp_ns > self._last[0]:
            seconds = (stamp_ns - self._last[0]) / 1e9
            east, north = x - self._last[1], y - self._last[2]
            turn = 0.0 if math.isnan(yaw - self._yaw) else _wrapped(yaw - self._yaw)
            # A yaw that comes from positions changes in jumps, so no yaw rate is derived from it.
            self._rate = turn / seconds if oriented else 0.0
            if oriented:
                # On a curve, the line between two samples points halfway between their yaws.
                along = yaw - turn / 2
                self._speed = (east * math.cos(along) + north * math.sin(along)) / seconds
            else:
                self._speed = math.hypot(east, north) / seconds
        self._last, self._yaw = (stamp_ns, x, y), yaw
        return (
            *(x, y, z),
            0.0 if math.isnan(yaw) else yaw,
            self._speed if math.isnan(speed) else speed,
            self._rate if math.isnan(rate) else rate,
        )


class MotionTracker:
    """Follows the vehicles of a series of lists, and forgets those that leave."""

    def __init__(self) -> None:
        self._motions: dict[str, MotionEstimator] = {}

    def complete(
        self, stamp_ns: int, rows: list[Row], ahead: tuple[int, list[Row]] | None = None
    ) -> list[Row]:
        """`ahead` is the next list, if it is known."""
        before, self._motions = self._motions, {}
        later_ns, later_rows = ahead or (0, [])
        later = {row.id: row.pose for row in later_rows if has_position(row.pose)}
        done = []
        for row in rows:
            if has_position(row.pose) and row.id not in self._motions:
                if (motion := before.get(row.id)) is None:
                    follows = [(later_ns, later[row.id])] if row.id in later else []
                    motion = MotionEstimator.looking_ahead([(stamp_ns, row.pose), *follows])
                self._motions[row.id] = motion
                row = Row(motion.complete(stamp_ns, row.pose), *row[1:])
            done.append(row)
        return done


def yaw_of(east: float, north: float, speed: float) -> float:
    """Return the yaw of a vehicle that goes this way: backwards, if its speed is negative."""
    sign = -1 if speed < 0 else 1
    return _wrapped(math.atan2(sign * north, sign * east))


def _wrapped(angle: float) -> float:
    """wrapped() for one number, without NumPy's cost."""
    angle = math.remainder(angle, math.tau)
    return math.pi if angle == -math.pi else angle
