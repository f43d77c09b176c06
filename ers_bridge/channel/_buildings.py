"""The buildings of a scenario. src/channel/buildings.cc finds those on a line."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..core import Floats

Ring = Sequence[Sequence[float]]  # the x and y of each corner


class Prism(NamedTuple):
    """A footprint between two heights."""

    rings: Sequence[Ring]  # its outline, and then its courtyards, which run the other way round
    is_wall: bool = False  # its one ring is an open line, with no inside
    bottom_m: float | None = None  # above the ground; with None, no line passes below it
    top_m: float | None = None  # with None, no line passes above it
    ground_z: float | None = None  # with None, it stands on the vehicles' ground


@dataclass(frozen=True)
class Buildings:
    """The prisms of one building may touch and overlap, and have no walls where they do."""

    prisms: Sequence[Sequence[Prism]] = ()  # by building

    def __len__(self) -> int:
        return len(self.prisms)

    @cached_property
    def outlines(self) -> list[Floats]:
        """The corners of shapes that a map can fill."""
        return [_outline(prism) for building in self.prisms for prism in building]

    def plain(self) -> list[Any]:
        """Return them as dicts, lists and numbers, for a recording."""
        return [{"prisms": [prism._asdict() for prism in building]} for building in self.prisms]

    @classmethod
    def from_plain(cls, plain: Sequence[Any]) -> Buildings:
        """A recording may also have a building as a bare outline."""
        return cls(
            [
                [Prism(**fields) for fields in building["prisms"]]
                if isinstance(building, dict)
                else [Prism([building])]
                for building in plain
            ]
        )


def keyhole(rings: Sequence[Ring]) -> Ring:
    """Join an outline and its courtyards into one ring, by cuts of no width."""
    outline, *courtyards = rings
    corners = list(outline)
    for courtyard in courtyards:
        corners += [outline[0], *courtyard, courtyard[0]]
    return corners


def _outline(prism: Prism) -> Floats:
    if not prism.is_wall:
        return np.array(keyhole(prism.rings))
    from shapely.geometry import LineString

    return np.array(LineString(prism.rings[0]).buffer(0.25, 1).exterior.coords)
