"""Samples as rows and as blocks of columns, and each vehicle's state between blocks."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._geometry import ZERO, Vector

Column = NDArray[Any]
# Samples as columns, by name. NaN in a yaw, a speed or a rate is what has to be derived.
Block = dict[str, Column]

POSE = ("x", "y", "z", "yaw", "speed", "rate")
SIZE = ("length", "width", "height")
# A twist's part across the yaw, and both its parts if it were in the other frame.
TWIST = ("across", "other_along", "other_across")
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


def taken(block: Block, rows: Any) -> Block:
    return {name: column[rows] for name, column in block.items()}


def elementwise(function: Callable[..., float], *columns: Column) -> Column:
    """Apply a function of `math`. NumPy's own differ in the last bit between processors."""
    values = map(function, *(column.tolist() for column in columns))
    return np.fromiter(values, np.float64, len(columns[0]))


class TrackState:
    """Keeps named values for each vehicle from one block to the next.

    In a block, each vehicle's rows are together and in order. A name is used once for each block.
    """

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Column, Any]] = {}

    def begin(self, vehicles: Column) -> None:
        """Turn to a block that is not empty. Its vehicles are small numbers."""
        self._vehicles = vehicles
        changes = np.flatnonzero(vehicles[1:] != vehicles[:-1])
        self.firsts = np.concatenate(([0], changes + 1))
        self._lasts = np.concatenate((changes, [len(vehicles) - 1]))
        self._own = vehicles[self.firsts]
        self._needed = int(self._own.max()) + 1

    def kept(self, name: str, initial: Any = math.nan) -> Column:
        """Return the values by the vehicle's number."""
        column = self._kept[name][0] if name in self._kept else np.full(0, initial)
        if len(column) < self._needed:
            column = np.concatenate((column, np.full(self._needed, initial)))
            self._kept[name] = column, initial
        return column

    def previous(self, name: str, values: Column, initial: Any = math.nan) -> Column:
        """Return for each row the value of its vehicle's row before."""
        kept = self.kept(name, initial)
        found = np.empty_like(values)
        found[1:] = values[:-1]
        found[self.firsts] = kept[self._own]
        kept[self._own] = values[self._lasts]
        return found

    def latest(self, name: str, values: Column, where: Column, initial: Any = math.nan) -> Column:
        """Return for each row the value of its vehicle's last row so far in which `where` holds."""
        kept = self.kept(name, initial)
        if not where.all():
            unset = self.firsts[~where[self.firsts]]
            values, rows = values.copy(), np.where(where, np.arange(len(values)), 0)
            values[unset], rows[unset] = kept[self._vehicles[unset]], unset
            values = values[np.maximum.accumulate(rows)]
        kept[self._own] = values[self._lasts]
        return values

    def add(self, name: str, values: Column, where: Column) -> None:
        """Add to each vehicle's total."""
        sums = np.add.reduceat(np.where(where, values, 0), self.firsts)
        self.kept(name, sums.dtype.type(0))[self._own] += sums

    def forget(self, vehicle: int) -> None:
        for column, initial in self._kept.values():
            column[vehicle : vehicle + 1] = initial
