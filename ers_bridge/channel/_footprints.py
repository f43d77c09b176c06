"""Makes buildings of footprints as maps have them: in pieces, nested, repeated and overlapping."""

from __future__ import annotations

import math
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from ._buildings import Buildings, Prism

Corners = tuple[tuple[float, float], ...]
Heights = tuple[float | None, float | None, float | None]

# Rounding leaves slivers between footprints that are meant to share a wall.
_SLIVER_M, _SLIVER_M2 = 0.05, 1.0
_NEARLY_ALL = 0.99


@dataclass(eq=False)
class Footprint:
    """The heights are those of Prism."""

    corners: Corners
    courtyards: Sequence[Corners] | None = None  # with None, a footprint inside it may be one
    is_open: bool = False  # a piece of an outline, or a wall
    is_part: bool = False  # of a larger building, and so never a courtyard
    bottom_m: float | None = None
    top_m: float | None = None
    ground_z: float | None = None
    # What assemble() finds out.
    shape: Any = None
    is_courtyard: bool = False

    @property
    def heights(self) -> Heights:
        return self.bottom_m, self.top_m, self.ground_z


def assemble(footprints: Sequence[Footprint]) -> Buildings:
    from shapely.geometry import Polygon
    from shapely.ops import unary_union
    from shapely.validation import make_valid

    closed, walls = _join_pieces([piece for piece in footprints if piece.is_open])
    solids = []
    for footprint in [*(whole for whole in footprints if not whole.is_open), *closed]:
        corners = footprint.corners
        holes = [ring for ring in footprint.courtyards or () if len(set(ring)) > 2]
        has_area = len(set(corners)) > 2
        polygons = list(_polygons(make_valid(Polygon(corners, holes)))) if has_area else []
        if polygons:
            shape = polygons[0] if len(polygons) == 1 else unary_union(polygons)
            solids.append(replace(footprint, shape=shape))
        else:  # its corners are in a line
            walls.append(replace(footprint, corners=(min(corners), max(corners))))
    buildings = [prisms for group in _overlapping(solids) for prisms in _buildings_of(group)]
    buildings += [[Prism([wall.corners], True, *wall.heights)] for wall in walls]
    return Buildings(buildings)


def _join_pieces(pieces: Sequence[Footprint]) -> tuple[list[Footprint], list[Footprint]]:
    """Return the outlines that open pieces form end to end, and the pieces that are left over."""
    from shapely.ops import polygonize

    unique = {min(piece.corners, piece.corners[::-1]): piece for piece in pieces}
    by_side = {frozenset(corners[:2]): piece for corners, piece in unique.items()}
    closed, used = [], set()
    for face in polygonize(list(unique)) if unique else ():
        corners = tuple(face.exterior.coords)
        own = [by_side[side] for side in map(frozenset, pairwise(corners)) if side in by_side]
        closed.append(replace(max(own, key=lambda piece: piece.top_m or 0), corners=corners))
        used.update(own)
    return closed, [piece for piece in unique.values() if piece not in used]


def _overlapping(footprints: Sequence[Footprint]) -> list[list[Footprint]]:
    """Return the groups that overlap. Houses that only share a wall stay apart."""
    from shapely.strtree import STRtree

    if len(footprints) < 2:
        return [[footprint] for footprint in footprints]
    shapes = [footprint.shape for footprint in footprints]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Shapely 1.8 announces the interface of 2.0
        tree = STRtree(shapes)
    query = getattr(tree, "query_items", tree.query)
    groups, unseen = [], set(range(len(shapes)))
    for first in range(len(shapes)):
        if first in unseen:
            unseen.remove(first)
            group = [first]
            for row in group:  # which grows meanwhile
                near = unseen.intersection(query(shapes[row]))
                found = [other for other in near if _overlap(shapes[row], shapes[other])]
                unseen.difference_update(found)
                group += found
            groups.append([footprints[row] for row in sorted(group)])
    return groups


def _overlap(first: Any, second: Any) -> bool:
    enough = min(_SLIVER_M2, first.area / 2, second.area / 2)
    return bool(first.intersection(second).area > enough)


def _buildings_of(group: Sequence[Footprint]) -> Iterator[list[Prism]]:
    """Yield the buildings that overlapping footprints stand for."""
    from shapely.ops import unary_union

    if len(group) == 1:
        yield list(_prisms(group[0].shape, group[0].heights))
        return
    for building in _overlapping(_solids(_nested(group))):
        levels = defaultdict(list)
        for solid in building:
            levels[solid.heights].append(_shape_left(solid, building))
        yield [
            prism
            for heights, shapes in levels.items()
            for prism in _prisms(unary_union(shapes), heights)
        ]


def _nested(group: Sequence[Footprint]) -> list[Footprint]:
    """Mark the courtyards, drop what adds nothing, and return the rest with the largest first.

    polyconvert writes a courtyard as a building inside another, with the other's height.
    """
    kept: list[Footprint] = []
    for inner in sorted(group, key=lambda footprint: (footprint.is_part, -footprint.shape.area)):
        around = [outer for outer in kept if _covers(outer.shape, inner.shape)]
        outer = next((outer for outer in reversed(around) if not outer.is_part), None)
        if outer is not None:
            is_alike = inner.top_m in (None, outer.top_m) and inner.bottom_m == outer.bottom_m
            if _covers(inner.shape, outer.shape):  # the same footprint again
                if not inner.is_part:
                    outer.top_m = max(outer.top_m or 0, inner.top_m or 0) or None
                if is_alike or outer.is_courtyard or not inner.is_part:
                    continue
            elif is_alike and not outer.is_courtyard:
                shared_m = inner.shape.intersection(outer.shape.boundary.buffer(_SLIVER_M)).length
                if inner.is_part or shared_m > 2 or outer.courtyards is not None:
                    continue
                inner.is_courtyard = True
        kept.append(inner)
    return kept


def _solids(nested: Sequence[Footprint]) -> list[Footprint]:
    """Cut the courtyards out of what surrounds them."""
    courtyards = [footprint.shape for footprint in nested if footprint.is_courtyard]
    solids = [replace(footprint) for footprint in nested if not footprint.is_courtyard]
    for solid in solids:
        whole = solid.shape
        for courtyard in courtyards:
            if _covers(whole, courtyard) and not _covers(courtyard, whole):
                solid.shape = solid.shape.difference(courtyard)
    return solids


def _shape_left(outline: Footprint, building: Sequence[Footprint]) -> Any:
    """An outline has the height of its highest part, so the lower ones take its place."""
    shape = outline.shape
    if not outline.is_part:
        for part in building:
            is_lower = (part.top_m or math.inf) < (outline.top_m or math.inf)
            if is_lower and part.bottom_m is None and _covers(outline.shape, part.shape):
                shape = shape.difference(part.shape.buffer(_SLIVER_M, join_style=2))
    return shape


def _covers(outer: Any, inner: Any) -> bool:
    return bool(
        outer.intersects(inner) and outer.intersection(inner).area >= _NEARLY_ALL * inner.area
    )


def _prisms(shape: Any, heights: Heights) -> Iterator[Prism]:
    from shapely.geometry.polygon import orient

    for polygon in map(orient, _polygons(shape)):
        rings = [list(ring.coords)[:-1] for ring in (polygon.exterior, *polygon.interiors)]
        yield Prism(rings, False, *heights)


def _polygons(shape: Any) -> Iterator[Any]:
    if shape.geom_type == "Polygon" and shape.area > 0:
        yield shape
    for member in getattr(shape, "geoms", ()):
        yield from _polygons(member)
