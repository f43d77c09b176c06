"""A sensor that sees the vehicles in its range and field of view, unless they are hidden."""

from __future__ import annotations

import math

import numpy as np

from ..channel import Buildings, LineOfSight, Vehicles
from ..core import YAW, Floats, Rows, Snapshot, Table, wrapped
from ..vehicles import Vehicle, WorldState
from ._messages import CYCLIST, PEDESTRIAN, ROADSIDE_UNIT
from ._station import Stations

# The length and the width of what has no size.
_SIZES = {PEDESTRIAN: (0.5, 0.5), CYCLIST: (1.8, 0.6), ROADSIDE_UNIT: (0.0, 0.0)}
_CAR = (4.5, 1.8)
_LONGEST_HALF_M = 15


class Scene:
    """All vehicles of a step as rectangles, and the buildings."""

    def __init__(self, world: WorldState) -> None:
        self._world, self._version = world, -1
        buildings = Buildings.from_plain(world.part(Stations).site.buildings)
        self._sight = LineOfSight(buildings) if buildings else None
        self._type_of = world.part(Stations).type_of

    def seen_by(
        self, own: Vehicle, range_m: float, view_rad: float
    ) -> list[tuple[Vehicle, Floats]]:
        """Return the vehicles whose centre it sees, each with its pose."""
        self._update()
        pose = own.pose()
        offsets = self._places - complex(*pose[:2])
        metres = abs(offsets)
        near = np.flatnonzero((metres <= range_m + _LONGEST_HALF_M) & (self._handles != own.handle))
        offsets = offsets[near]
        in_view = abs(wrapped(np.angle(offsets) - pose.yaw)) <= view_rad / 2
        targets = np.flatnonzero((metres[near] <= range_m) & (in_view | (view_rad >= math.tau)))
        with np.errstate(all="ignore"):
            hidden = self._behind_vehicles(near, offsets, targets)
        rows = near[targets[~hidden]]
        if self._sight:
            others = self._antennas[self._handles[rows]]
            rows = rows[~self._sight.is_blocked(self._antennas[own.handle], others)]
        return [(self._vehicles[row], self._poses[row]) for row in rows.tolist()]

    def _update(self) -> None:
        world = self._world
        if self._version == world.pose_version:
            return
        self._version = world.pose_version
        everyone = list(world.vehicles.values())
        self._vehicles = [
            vehicle for vehicle in everyone if self._type_of(vehicle) != ROADSIDE_UNIT
        ]
        self._handles = np.array([vehicle.handle for vehicle in self._vehicles], int)
        self._poses = world.poses[self._handles]
        self._places = self._poses[:, 0] + 1j * self._poses[:, 1]
        self._turns = np.exp(-1j * self._poses[:, YAW])
        self._halves = np.reshape(list(map(self._size_of, self._vehicles)), (-1, 2)).T / 2
        if self._sight:
            handles = [vehicle.handle for vehicle in everyone]
            types = [vehicle.type for vehicle in everyone]
            snapshot = Snapshot.of(0, "", list(world.vehicles), world.poses[handles], types=types)
            table = Vehicles(snapshot, world.fixed).table()
            self._antennas = np.zeros(len(world.poses), table.dtype)  # by handle
            self._antennas[handles] = table

    def _size_of(self, vehicle: Vehicle) -> tuple[float, ...]:
        size = vehicle.size[:2]
        return size if min(size) > 0 else _SIZES.get(self._type_of(vehicle), _CAR)

    def _behind_vehicles(self, near: Rows, offsets: Table, targets: Rows) -> Table:
        """In each rectangle's own frame, find the part of each line of sight that is inside it."""
        turns, (length, width) = self._turns[near], self._halves[:, near]
        start, way = -offsets * turns, offsets[targets, None] * turns
        enters, leaves = 0.0, 1.0
        for begin, step, half in ((start.real, way.real, length), (start.imag, way.imag, width)):
            first, second = (-half - begin) / step, (half - begin) / step
            enters = np.maximum(enters, np.minimum(first, second))
            leaves = np.minimum(leaves, np.maximum(first, second))
        # A rectangle that the sensor is in, as where SUMO's cars overlap, hides nothing.
        crosses: Table = (enters < leaves) & np.greater(enters, 0)
        crosses[np.arange(len(targets)), targets] = False
        return np.asarray(crosses.any(axis=1))
