"""What the channel knows of a step's vehicles, whether they have a radio or not."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..core import EMPTY, YAW, Snapshot, Table, log, texts
from ._buildings import Buildings

ANTENNA_HEIGHT_M = 1.5
_ABOVE_MOST_ROOFS_M = 30

# The antenna is `antenna_height_m` above `ground_z`. `size` is length, width and height, with 0 for
# unknown. src/channel/channel.h has the same layout.
VEHICLE = np.dtype(
    [
        ("place", "<f8", 2),
        ("ground_z", "<f8"),
        ("antenna_height_m", "<f8"),
        ("yaw", "<f4"),
        ("size", "<f4", 3),
    ]
)
_AIRCRAFT = re.compile(rb"drone|copter|aircraft|quadrotor|(?<![a-z])(uav|uas|vtol)(?![a-z])", re.I)


class Vehicles(NamedTuple):
    snapshot: Snapshot
    fixed: Collection[str] = ()  # the ids of the fixed units

    def table(self, antenna_height_m: float = ANTENNA_HEIGHT_M) -> Table:
        """Return a row of VEHICLE for each row of the snapshot.

        A vehicle that drives is on the ground, whatever its z. The antenna of any other is at its
        z, over the ground that those drive on.
        """
        poses, drives = self.snapshot.poses, self._drives()
        z = poses[:, 2]
        level = np.median(z[drives]) if drives.any() else 0.0
        table = np.empty(len(poses), VEHICLE)
        table["place"], table["yaw"] = poses[:, :2], poses[:, YAW]
        table["size"] = self.snapshot.sizes
        table["ground_z"] = np.where(drives, z, np.minimum(z, level))
        table["antenna_height_m"] = np.maximum(z - table["ground_z"], antenna_height_m)
        return table

    def _drives(self) -> Table:
        """Those drive that have a type, unless they are aircraft or fixed units."""
        kinds, rows = np.unique(self.snapshot.types, return_inverse=True)
        drives = np.array([bool(kind) and not _AIRCRAFT.search(kind) for kind in kinds], bool)
        return np.asarray(drives[rows] & ~np.isin(self.snapshot.ids, texts(self.fixed)))


NO_VEHICLES = Vehicles(EMPTY)


class Antennas:
    """Places the antennas among buildings, and warns once where a height had to be assumed."""

    def __init__(self, height_m: float, buildings: Buildings) -> None:
        self._height_m = height_m
        prisms = [prism for building in buildings.prisms for prism in building]
        roofs = [prism.top_m for prism in prisms if prism.top_m and prism.ground_z is None]
        self._lowest_roof_m = max(min(roofs, default=math.inf), self._height_m)
        self._lacks_heights = any(prism.top_m is None for prism in prisms)

    def table(self, vehicles: Vehicles) -> Table:
        table, snapshot = vehicles.table(self._height_m), vehicles.snapshot
        heights = table["antenna_height_m"]
        if self._lacks_heights and heights.max(initial=0) > _ABOVE_MOST_ROOFS_M:
            self._lacks_heights = False
            log.warning(
                "%s is %.0f m above the ground, but the buildings that have no height block it all"
                " the same. Give them one, or if it drives, give it a type such as car",
                *(snapshot.ids[heights.argmax()].decode(), heights.max()),
            )
        for row in np.flatnonzero((heights > self._lowest_roof_m) & (snapshot.types == b"")):
            if (name := snapshot.ids[row].decode()) not in vehicles.fixed:
                self._lowest_roof_m = math.inf
                log.warning(
                    "%s has no type, and by its z it flies %.0f m high, over roofs. Give it a type"
                    " such as drone, or such as car if it is on the ground",
                    *(name, heights[row]),
                )
                break
        return table
