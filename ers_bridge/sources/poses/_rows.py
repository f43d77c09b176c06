"""One vehicle's sample from a message, and the way from such rows to columns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ._blocks import POSE, SIZE, TWIST, Block
from ._geometry import ZERO, Vector

# As Pose. NaN is what has to be derived.
PoseValues = tuple[float, float, float, float, float, float]
NO_TWIST: Vector = (math.nan,) * 3


class Row(NamedTuple):
    pose: PoseValues
    id: str = ""
    type: str = ""
    size: Vector = ZERO
    twist: Vector = NO_TWIST  # as TWIST names it


def has_position(pose: PoseValues) -> bool:
    return math.isfinite(pose[0] + pose[1] + pose[2])


def is_incomplete(row: Row) -> bool:
    return math.isnan(sum(row.pose[3:]))


def block_of(rows: Sequence[Row]) -> Block:
    """Return the numbers of some rows as columns."""
    table = np.array([(*row.pose, *row.size, *row.twist) for row in rows], np.float64)
    return dict(zip((*POSE, *SIZE, *TWIST), np.ascontiguousarray(table.T), strict=True))
