"""Where everyone is at one moment, as immutable columns."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._ids import IdIndex, Texts

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

MAX_VEHICLES = 1_000_000
MAX_TEXT_BYTES = 255

X, Y, Z, YAW, SPEED, YAW_RATE = range(6)


class Pose(NamedTuple):
    """Where a vehicle is and how it moves, in the world's frame.

    `x`, `y` and `z` are in metres, `yaw` in radians counter-clockwise from x, and `yaw_rate_rps` in
    radians a second.
    """

    x: float
    y: float
    z: float
    yaw: float
    speed_mps: float
    yaw_rate_rps: float


def wrapped(angle: Any) -> Any:
    """Return an angle, or an array of them, in (-pi, pi]. One that is in it keeps every digit."""
    turned = angle - np.round(angle / math.tau) * math.tau
    below, above = turned <= -math.pi, turned > math.pi  # as rounding may leave it
    return turned + math.tau * below - math.tau * above


def texts(values: Iterable[str]) -> Texts:
    """Return strings as a column of UTF-8. One past the limit is cut to a byte more than fits."""
    return np.array([value.encode()[: MAX_TEXT_BYTES + 1] for value in values], dtype=np.bytes_)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One row for each vehicle.

    `poses` has the columns of Pose, and `sizes` length, width and height. In a screened snapshot
    the ids are valid and unique, and a row with a non-finite pose stands for a vehicle that is
    still there, but whose pose is unusable.
    """

    stamp_ns: int
    frame_id: str
    ids: Texts
    types: Texts
    poses: Floats
    sizes: NDArray[np.float32]

    def __post_init__(self) -> None:
        for column in (self.ids, self.types, self.poses, self.sizes):
            column.flags.writeable = False

    def __len__(self) -> int:
        return len(self.ids)

    @classmethod
    def of(
        cls,
        stamp_ns: int,
        frame_id: str,
        ids: Sequence[str],
        poses: ArrayLike,
        *,
        types: Sequence[str] | None = None,
        sizes: ArrayLike | None = None,
    ) -> Snapshot:
        """Make a snapshot from Python values."""
        count = len(ids)
        return cls(
            stamp_ns,
            frame_id,
            texts(ids),
            np.zeros(count, "S1") if types is None else texts(types),
            np.array(poses, np.float64).reshape(count, 6),
            np.zeros((count, 3), np.float32)
            if sizes is None
            else np.array(sizes, np.float32).reshape(count, 3),
        )

    @cached_property
    def index(self) -> IdIndex:
        return IdIndex(self.ids)

    def take(self, rows: Rows | NDArray[np.bool_]) -> Snapshot:
        """Return a snapshot of some of the rows."""
        return replace(
            self,
            ids=self.ids[rows],
            types=self.types[rows],
            poses=self.poses[rows],
            sizes=self.sizes[rows],
        )

    def with_poses(self, poses: Floats, stamp_ns: int | None = None) -> Snapshot:
        """Return the same vehicles at other poses."""
        moved = replace(self, poses=poses, stamp_ns=self.stamp_ns if stamp_ns is None else stamp_ns)
        moved.__dict__["index"] = self.index  # fills the cached property
        return moved


EMPTY = Snapshot.of(0, "", [], [])
