"""Gives Veins the buildings. Its obstacles are closed polygons, with no holes and no height."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..channel import Antennas, Buildings, ChannelSettings, Prism, Ring, keyhole, merged_footprint
from ..core import BridgeError, Table
from ..radio import Turn


class VeinsObstacles:
    """A prism is an obstacle if it blocks at the height of every antenna, and else must at none."""

    def __init__(self, settings: ChannelSettings, buildings: Buildings) -> None:
        self._settings, self._buildings = settings, buildings
        self._antennas = Antennas(settings.antenna_height_m, buildings)
        prisms = [prism for building in buildings.prisms for prism in building]
        heights = [(prism.bottom_m, prism.top_m, prism.ground_z) for prism in prisms]
        # None becomes NaN, with which every comparison is false.
        self._bottoms, self._tops, self._grounds = np.array(heights, float).reshape(-1, 3).T
        self._blocking: Table | None = None

    def check(self, turn: Turn) -> None:
        """Refuse antennas for which the heights matter. The first turn chooses the obstacles."""
        if not self._buildings or turn.stations is None:
            return
        table = self._antennas.table(turn.vehicles)
        if not (len(table) and len(turn.stations)):
            return
        heights = table["antenna_height_m"][turn.stations["row"]]
        z = table["ground_z"][turn.stations["row"]] + heights
        on_ground = np.isnan(self._grounds)
        lowest = np.where(on_ground, heights.min(), z.min() - self._grounds)
        highest = np.where(on_ground, heights.max(), z.max() - self._grounds)
        blocks_none = (lowest >= self._tops) | (highest < self._bottoms)
        blocks_all = ~((highest > self._tops) | (lowest < self._bottoms))
        if self._blocking is None:
            self._blocking = ~blocks_none
        if not np.where(self._blocking, blocks_all, blocks_none).all():
            raise BridgeError(
                "radio",
                "Veins' buildings have no height, but here signals could pass over or under some,"
                f" with antennas up to {heights.max():g} m high. Use the radio 80211p, or take the"
                f" heights out of {self._settings.buildings} to let every building block",
            )

    @cached_property
    def polygons(self) -> list[tuple[str, Ring]]:
        """The type and the corners of each. Ask once the first turn has been checked."""
        if self._blocking is None:
            height_m = self._settings.antenna_height_m
            self._blocking = ~((height_m >= self._tops) | (height_m < self._bottoms))
        blocking = iter(self._blocking)
        found: list[tuple[str, Ring]] = []
        for building in self._buildings.prisms:
            found += _polygons([prism for prism in building if next(blocking)])
        return found

    def polygons_xml(self) -> str:
        lines = ["<additional>"]
        for number, (kind, corners) in enumerate(self.polygons):
            shape = " ".join(f"{x!r},{y!r}" for x, y in corners)
            lines.append(f'  <poly id="{number}" type="{kind}" shape="{shape}"/>')
        return "\n".join([*lines, "</additional>", ""])

    def types_xml(self) -> str:
        wall_db, metre_db = self._settings.wall_db, self._settings.building_db_per_m
        losses = {
            "building": (wall_db, metre_db),
            "outline": (wall_db, 0),
            "inside": (0, metre_db),
            "wall": (wall_db / 2, 0),  # Veins goes along a line and back, and so cuts it twice
        }
        return "\n".join(
            f'    <type id="{kind}" db-per-cut="{cut}" db-per-meter="{metre}"/>'
            for kind, (cut, metre) in losses.items()
        )


def _polygons(building: Sequence[Prism]) -> Iterator[tuple[str, Ring]]:
    for prism in merged_footprint(building) if len(building) > 1 else building:
        if prism.is_wall:
            yield from (("wall", side) for side in pairwise(prism.rings[0]))
        elif len(prism.rings) == 1:
            yield "building", prism.rings[0]
        else:  # the cuts to the courtyards must not count as walls
            yield "inside", keyhole(prism.rings)
            yield from (("outline", ring) for ring in prism.rings)
