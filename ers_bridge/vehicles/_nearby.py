"""Finds the vehicles around a vehicle, as they truly are."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ..core import Pose
from ._vehicle import Vehicle, WorldState

_SMALLEST_CELL_M, _LARGEST_CELL_M = 8.0, 2.0**40

_Grid = dict[tuple[int, int], list[int]]  # the rows in each square cell


class NearbyVehicle(NamedTuple):
    """A vehicle as it truly is. It starts with the fields of a `Pose`."""

    x: float
    y: float
    z: float
    yaw: float
    speed_mps: float
    yaw_rate_rps: float
    distance_m: float
    type: str
    size: tuple[float, float, float]
    equipped: bool

    @property
    def pose(self) -> Pose:
        """Its first six fields."""
        return Pose._make(self[:6])


class SpatialIndex:
    """A step's vehicles in grids. A search reads nine cells that are as wide as its radius."""

    def __init__(self, world: WorldState) -> None:
        self._world, self._version = world, -1

    def around(self, own: Vehicle, radius_m: float) -> dict[str, NearbyVehicle]:
        self._update()
        place = own.pose()[:3]
        cell_m = 2.0 ** math.ceil(math.log2(min(max(radius_m, _SMALLEST_CELL_M), _LARGEST_CELL_M)))
        grid, (column, line) = self._grid(cell_m), (int(metres // cell_m) for metres in place[:2])
        cells = [(column + east, line + north) for east in (-1, 0, 1) for north in (-1, 0, 1)]
        rows = np.array([row for cell in cells for row in grid.get(cell, ())], np.intp)
        metres = np.linalg.norm(self._poses[rows, :3] - place, axis=1)
        inside = np.flatnonzero(metres <= radius_m)
        inside = inside[metres[inside].argsort(kind="stable")]
        rows, found = rows[inside], {}
        numbers = np.column_stack([self._poses[rows], metres[inside]]).tolist()
        for row, values in zip(rows.tolist(), numbers, strict=True):
            if (other := self._vehicles[row]) is not own:
                values += other.type, other.size, other.equipped
                found[other.id] = NearbyVehicle._make(values)
        return found

    def _update(self) -> None:
        world = self._world
        if self._version != world.pose_version:
            self._version, self._vehicles = world.pose_version, list(world.vehicles.values())
            self._poses = world.poses[[vehicle.handle for vehicle in self._vehicles]]
            self._grids: dict[float, _Grid] = {}

    def _grid(self, cell_m: float) -> _Grid:
        if cell_m not in self._grids:
            grid = self._grids[cell_m] = defaultdict(list)
            for row, (column, line) in enumerate((self._poses[:, :2] // cell_m).tolist()):
                grid[column, line].append(row)
        return self._grids[cell_m]
