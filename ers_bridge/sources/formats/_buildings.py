"""Reads the outlines of buildings from a SUMO .poly.xml file."""

from __future__ import annotations

import zlib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ...channel import Buildings
from ...core import Floats, SourceError
from ..poses import EnuFrame
from ..tables import open_text


def read_buildings(path: Path, origin: str) -> Buildings:
    """Return the corners of each polygon that has no type, or "building" in its type.

    `origin` is the world's zero on the earth, for polygons in degrees; it is empty if unknown.
    """
    outlines, other_types = [], set()
    try:
        with open_text(path) as file:
            for _, element in ElementTree.iterparse(file):
                if element.tag == "poly":
                    if "building" in (kind := element.get("type") or "building").lower():
                        outlines.append(_outline(element, path, origin))
                    else:
                        other_types.add(kind)
                element.clear()
    except (OSError, EOFError, UnicodeError, zlib.error, ElementTree.ParseError) as error:
        raise SourceError(f"cannot read the buildings in {path}: {error}") from None
    if not outlines:
        found = f"; its polygons have the types {', '.join(sorted(other_types)[:10])}"
        raise SourceError(f'{path} has no <poly type="building">{found * bool(other_types)}')
    return Buildings(outlines)


def _outline(element: ElementTree.Element, path: Path, origin: str) -> Floats:
    name = f"{path}: the polygon {element.get('id', '')!r}"
    try:
        points = [point.split(",")[:2] for point in element.get("shape", "").split()]
        corners = np.array([(float(x), float(y)) for x, y in points])
    except ValueError:
        corners = np.zeros(0)
    if not (len(corners) > 1 and (abs(corners) < 1e9).all()):
        raise SourceError(f'{name} needs a shape such as "0,0 10,0 10,10"')
    if element.get("geo", "").lower() not in ("1", "true", "yes", "on", "x"):
        return corners
    if not origin:
        raise SourceError(f"{name} is in degrees, but no source is")
    longitude, latitude = corners.T
    return np.column_stack(EnuFrame(origin).local(latitude, longitude, np.nan)[:2])
