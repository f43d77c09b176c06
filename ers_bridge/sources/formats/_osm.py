"""Reads the buildings of an OpenStreetMap extract.

Osmium's own assembler of areas needs sorted files with positive ids, which Overpass and JOSM do not
write. So the rings are joined here.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...core import Counters, SourceError, require_package

Degrees = list[tuple[float, float]]  # the longitude and latitude of each corner

_FORMATS = {
    ".pbf": "pbf",
    ".osm": "osm",
    ".osm.xml": "osm",
    ".osm.gz": "osm.gz",
    ".osm.bz2": "osm.bz2",
}
_KEYS = ("building", "building:part")


class OsmBuilding(NamedTuple):
    tags: Mapping[str, str]
    rings: Sequence[Degrees]  # its outline, and then its courtyards


class _Area(NamedTuple):
    tags: dict[str, str]
    outer_ways: list[int]
    inner_ways: list[int]


def osm_format(path: Path) -> str | None:
    """Return Osmium's name for the file's format, or None if it is no extract."""
    return next((name for end, name in _FORMATS.items() if path.name.lower().endswith(end)), None)


def read_osm(path: Path, counters: Counters) -> list[OsmBuilding]:
    require_package("reading OpenStreetMap", "osmium")
    try:
        areas, ways = _areas_and_ways(path)
        wanted = {node for nodes in ways.values() for node in nodes}
        places = {
            node.id: (node.lon, node.lat)
            for node in _objects(path, "NODE")
            if node.id in wanted and node.location.valid()
        }
    except (RuntimeError, ValueError) as error:
        raise SourceError(f"cannot read the buildings in {path}: {error}") from None
    buildings = []
    for area in areas:
        try:
            outlines, courtyards = (
                _rings([[places[node] for node in ways[way]] for way in members])
                for members in (area.outer_ways, area.inner_ways)
            )
        except KeyError:
            outlines = []
        if outlines:
            buildings += [OsmBuilding(area.tags, rings) for rings in _nested(outlines, courtyards)]
        else:
            problem = "is not closed, or not all of it is in the file"
            counters.note("unusable_polygon", f"the {area.tags['id']} {problem}, and is left out")
    return buildings


def _objects(path: Path, kind: str, keys: Sequence[str] = ()) -> Iterator[Any]:
    """Yield the nodes, ways or relations; with `keys`, those that have one of them."""
    import osmium

    # Osmium would take a relative name such as http:x.osm for an address.
    file = osmium.io.File(str(path.absolute()), osm_format(path) or "")
    processor = osmium.FileProcessor(file, getattr(osmium.osm, kind))
    return iter(processor.with_filter(osmium.filter.KeyFilter(*keys)) if keys else processor)


def _areas_and_ways(path: Path) -> tuple[list[_Area], dict[int, list[int]]]:
    """Return the buildings, and the nodes of each way that they are made of."""
    areas = []
    for relation in _objects(path, "RELATION", _KEYS):
        if relation.tags.get("type") == "multipolygon" and _is_tagged(relation):
            roles = [(member.ref, member.role) for member in relation.members if member.type == "w"]
            areas.append(
                _Area(
                    dict(relation.tags) | {"id": f"relation {relation.id}"},
                    [way for way, role in roles if role != "inner"],
                    [way for way, role in roles if role == "inner"],
                )
            )
    outer = {way for area in areas for way in area.outer_ways}
    members = outer | {way for area in areas for way in area.inner_ways}
    ways = {}
    for way in _objects(path, "WAY"):
        # Some mappers repeat a relation's tags on its outline, which would fill its courtyards.
        is_building = way.id not in outer and _is_tagged(way)
        if is_building:
            areas.append(_Area(dict(way.tags) | {"id": f"way {way.id}"}, [way.id], []))
        if is_building or way.id in members:
            ways[way.id] = [node.ref for node in way.nodes]
    return areas, ways


def _is_tagged(element: Any) -> bool:
    return any(element.tags.get(key, "no") != "no" for key in _KEYS)


def _rings(lines: Sequence[Degrees]) -> list[Degrees]:
    """Return the closed lines, and the rings that the others form end to end."""
    from shapely.ops import polygonize

    closed = [line for line in lines if len(line) > 3 and line[0] == line[-1]]
    pieces = [line for line in lines if len(line) > 1 and line[0] != line[-1]]
    return closed + [list(face.exterior.coords) for face in (polygonize(pieces) if pieces else ())]


def _nested(outlines: Sequence[Degrees], courtyards: Sequence[Degrees]) -> list[list[Degrees]]:
    """Give each courtyard to the smallest outline around it."""
    from shapely.geometry import Polygon

    buildings = [[outline] for outline in outlines]
    shapes = [Polygon(outline) for outline in outlines] if courtyards else []
    for courtyard in courtyards:
        hole = Polygon(courtyard)
        point = hole.representative_point()
        around = [
            (shape.area, row)
            for row, shape in enumerate(shapes)
            if shape.area > hole.area and shape.contains(point)
        ]
        if around:
            buildings[min(around)[1]].append(courtyard)
    return buildings
