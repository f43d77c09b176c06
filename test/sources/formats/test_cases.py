"""The inputs that go wrong, each with the answer that its README gives."""

import math

import pytest
from pytest import approx

from ers_bridge.core import SourceError
from support.parts import require
from support.sources import findings, replayed

NORTH = math.pi / 2
TAXI = ["id=1", "time=2", "longitude=3", "latitude=4"]


@pytest.mark.parametrize(
    ("name", "seconds", "expected", "rules"),
    [
        ("fix_at_zero", 1, {"x": 0, "y": 10}, {"no_fix"}),
        ("teleport", 2.5, {"x": 525, "speed_mps": 10}, {"jump"}),
        ("teleport", 1.5, {"x": 515, "speed_mps": 10}, {"jump"}),
        ("twist_in_world_frame", 2, {"speed_mps": 5, "yaw": NORTH}, {"twist_frame"}),
        ("clock_set_late", 2, {"x": 20}, {"clock_set"}),
        ("two_runs", 1.55, {"x": 15, "y": 0}, {"other_run"}),
        ("unknown_schema", 0.5, {"x": 5}, set()),
        ("gap.csv", 30, {"y": 5}, {"gap"}),
        ("total_row.csv", 0.4, {"x": 4}, {"bad_row"}),
        ("holes.csv", 0.8, {"x": 8}, {"bad_row"}),
        ("quaternion.csv", 1, {"x": 0, "y": -2, "yaw": NORTH, "speed_mps": -2}, set()),
        ("ngsim_portal.csv", 0.5, {"yaw": NORTH, "speed_mps": 9.144}, set()),
        ("no_header.txt", 2, {"x": 0, "y": 20}, set()),
        ("path.tum", 1, {"x": 1, "y": 3, "yaw": NORTH, "speed_mps": 3}, set()),
        ("drive.gpx", 2, {"x": 0, "y": 20, "speed_mps": 10}, set()),
        ("drive.nmea", 2, {"x": 0, "y": 20, "speed_mps": 10}, set()),
    ],
)
def test_one_vehicle_is_where_it_should_be(name, seconds, expected, rules):
    path, options = require("cases") / name, {"columns": TAXI * (name == "no_header.txt")}
    (pose,) = replayed(path, seconds, **options)[0].values()
    assert {key: getattr(pose, key) for key in expected} == approx(expected, abs=0.05)
    assert findings(path, **options).keys() == rules


def test_who_is_there():
    cases = require("cases")
    assert list(replayed(cases / "gap.csv", 60)[0]) == ["a", "post"]
    steps = replayed(cases / "one_sample.csv", 0, 0.1, 0.2)
    assert ["rsu" in step for step in steps] == [False, True, False]


def test_waypoints():
    steps = replayed(require("cases") / "moves.ns_movements", 5, 11, 14)
    assert steps[0]["0"][:2] == approx((10, 70))
    assert (*steps[1]["0"][:2], steps[1]["0"].speed_mps) == (10, 120, 0)
    assert steps[2]["1"][:2] == approx((10, 0))


def test_a_table_with_no_header_is_refused_with_its_flags():
    with pytest.raises(SourceError, match=" ".join(f"--column {flag}" for flag in TAXI)):
        replayed(require("cases") / "no_header.txt")
