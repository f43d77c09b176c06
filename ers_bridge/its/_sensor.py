"""A sensor that sees the vehicles in its range and field of view, unless they are hidden."""

from __future__ import annotations

import math

import numpy as np

from ..core import YAW, Floats, Rows, Table, wrapped
from ..vehicles import Vehicle, World
from ._messages import CYCLIST, PEDESTRIAN, ROADSIDE_UNIT
from ._station import Stations, station_type

# The length and the width of what has no size.
_SIZES = {PEDESTRIAN: (0.5, 0.5), CYCLIST: (1.8, 0.6), ROADSIDE_UNIT: (0.0, 0.0)}
_CAR = (4.5, 1.8)
_LONGEST_HALF_M = 15


class Scene:
    """All vehicles of a step as rectangles, and the buildings' walls."""

    def __init__(self, world: World) -> None:
        self._world, self._version = world, -1
        outlines = [np.array(one) for one in world.part(Stations).site.buildings]
        walls = [np.column_stack([one, np.roll(one, -1, axis=0)]) for one in outlines]
        self._walls = np.concatenate([np.zeros((0, 4)), *walls]).view(complex)
        self._wall_middles = self._walls.mean(axis=1)
        self._wall_reach = abs(self._walls[:, 0] - self._wall_middles)
        self._types: dict[str, int] = {}

    def type_of(self, vehicle: Vehicle) -> int:
        if vehicle.type not in self._types:
            self._types[vehicle.type] = station_type(vehicle.type)
        return self._types[vehicle.type]

    def seen_by(
        self, own: Vehicle, range_m: float, view_rad: float
    ) -> list[tuple[Vehicle, Floats]]:
        """Return the vehicles whose centre it sees, each with its pose."""
        self._update()
        pose = own.pose()
        offsets = self._places - (here := complex(*pose[:2]))
        metres = abs(offsets)
        near = np.flatnonzero((metres <= range_m + _LONGEST_HALF_M) & (self._handles != own.handle))
        offsets = offsets[near]
        in_view = abs(wrapped(np.angle(offsets) - pose.yaw)) <= view_rad / 2
        targets = np.flatnonzero((metres[near] <= range_m) & (in_view | (view_rad >= math.tau)))
        with np.errstate(all="ignore"):
            hidden = self._behind_vehicles(near, offsets, targets)
            if len(self._walls):
                hidden |= self._behind_walls(here, range_m, offsets[targets])
        rows = near[targets[~hidden]]
        return [(self._vehicles[row], self._poses[row]) for row in rows.tolist()]

    def _update(self) -> None:
        world = self._world
        if self._version != world.pose_version:
            self._version = world.pose_version
            self._vehicles = [
                v for v in world.vehicles.values() if self.type_of(v) != ROADSIDE_UNIT
            ]
            self._handles = np.array([one.handle for one in self._vehicles], int)
            self._poses = world.poses[self._handles]
            self._places = self._poses[:, 0] + 1j * self._poses[:, 1]
            self._turns = np.exp(-1j * self._poses[:, YAW])
            sizes = [
                one.size[:2] if min(one.size[:2]) > 0 else _SIZES.get(self.type_of(one), _CAR)
                for one in self._vehicles
            ]
            self._halves = np.reshape(sizes, (-1, 2)).T / 2

    def _behind_vehicles(self, near: Rows, offsets: Table, targets: Rows) -> Table:
        """In each rectangle's own frame, find the part of each line of sight that is inside it."""
        turns, (length, width) = self._turns[near], self._halves[:, near]
        start, way = -offsets * turns, offsets[targets, None] * turns
        enters, leaves = 0.0, 1.0
        for begin, step, half in ((start.real, way.real, length), (start.imag, way.imag, width)):
            one, other = (-half - begin) / step, (half - begin) / step
            enters = np.maximum(enters, np.minimum(one, other))
            leaves = np.minimum(leaves, np.maximum(one, other))
        # A rectangle that the sensor is in, as where SUMO's cars overlap, hides nothing.
        crosses: Table = (enters < leaves) & np.greater(enters, 0)
        crosses[np.arange(len(targets)), targets] = False
        return np.asarray(crosses.any(axis=1))

    def _behind_walls(self, here: complex, range_m: float, sights: Table) -> Table:
        walls = self._walls[abs(self._wall_middles - here) <= range_m + self._wall_reach] - here
        start, along, sights = walls[:, 0], walls[:, 1] - walls[:, 0], sights[:, None]
        across = (sights.conj() * along).imag
        on_sight, on_wall = (
            (start.conj() * along).imag / across,
            (start.conj() * sights).imag / across,
        )
        crosses = (on_sight > 0) & (on_sight < 1) & (on_wall >= 0) & (on_wall <= 1)
        return np.asarray(crosses.any(axis=1))
