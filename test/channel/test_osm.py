"""Buildings from OpenStreetMap."""

import pyproj
import pytest
from shapely.geometry import Polygon

from ers_bridge.core import SourceError
from ers_bridge.sources.formats import read_buildings

osmium = pytest.importorskip("osmium")
LOCAL = "+proj=aeqd +lat_0=48 +lon_0=9 +ellps=WGS84"


def tags(values):
    return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in values.items())


def town(sign=1, nodes_first=True):
    squares = [(0, 10), (100, 200), (120, 180), (300, 310), (400, 410)]
    corners = [place for a, b in squares for place in ((a, a), (b, a), (b, b), (a, b))]
    degrees = [pyproj.Proj(LOCAL)(x, y, inverse=True) for x, y in corners]
    nodes = [
        f'<node id="{sign * number}" lon="{lon:.7f}" lat="{lat:.7f}"/>'
        for number, (lon, lat) in enumerate(degrees, 1)
    ]
    lines = [
        ([1, 2, 3, 4, 1], {"building": "house", "height": "7.5 m"}),
        ([5, 6, 7], {}),
        ([5, 8, 7], {}),
        ([9, 10, 11, 12, 9], {}),
        ([13, 14, 15, 16, 13], {"building": "roof"}),
        ([17, 18, 19, 20, 17], {"landuse": "grass"}),
        ([17, 18, 99, 17], {"building": "yes"}),
    ]
    ways = [
        f'<way id="{sign * number}">'
        + "".join(f'<nd ref="{sign * node}"/>' for node in refs)
        + f"{tags(values)}</way>"
        for number, (refs, values) in enumerate(lines, 1)
    ]
    members = "".join(
        f'<member type="way" ref="{sign * way}" role="{role}"/>'
        for way, role in ((2, "outer"), (3, "outer"), (4, "inner"))
    )
    block = tags({"type": "multipolygon", "building": "yes", "building:levels": 4})
    parts = [*nodes, *ways] if nodes_first else [*ways, *nodes]
    return f'<osm version="0.6">{"".join(parts)}<relation id="1">{members}{block}</relation></osm>'


@pytest.mark.parametrize("form", ["plain", "josm", "overpass", "pbf"])
@pytest.mark.parametrize("place", [("48,9",), ("", False, LOCAL)])
def test_outlines_courtyards_and_heights(tmp_path, caplog, form, place):
    path = tmp_path / "town.osm"
    path.write_text(town(-1 if form == "josm" else 1, form != "overpass"))
    if form == "pbf":
        with osmium.SimpleWriter(tmp_path / "town.osm.pbf") as writer:
            osmium.apply(path, writer)
        path = tmp_path / "town.osm.pbf"
    (block,), (house,) = read_buildings(path, *place).prisms
    assert (block.top_m, house.top_m) == (12, 7.5)
    shape = Polygon(block.rings[0], block.rings[1:])
    assert shape.area == pytest.approx(100**2 - 60**2, rel=0.001)
    assert shape.bounds == pytest.approx((100, 100, 200, 200), abs=0.02)
    assert "7 is not closed, or not all of it is in the file" in caplog.text


@pytest.mark.parametrize(
    ("text", "origin", "message"),
    [
        ("<osm", "48,9", "cannot read the buildings"),
        ('<osm version="0.6"/>', "48,9", "no usable building"),
        ("", "", "Give the scenario's `origin` or `projection`"),
    ],
)
def test_refusals(tmp_path, text, origin, message):
    (tmp_path / "town.osm").write_text(text)
    with pytest.raises(SourceError, match=message):
        read_buildings(tmp_path / "town.osm", origin)
