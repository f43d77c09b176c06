"""A key that matches nothing draws a warning, and one that works draws none."""

import pytest

from ers_bridge import study
from support.scenarios import write_trace

WARNING, DENM = "ers_bridge.vehicles:HazardWarning", "ers_bridge.its:DenmService"


@pytest.fixture
def warnings(tmp_path):
    def script(time):
        return {"a": (0, 0), "b": (50, 0), "early" if time < 0.55 else "late": (20, 0)}

    trace = write_trace(tmp_path / "a.csv", script, [k / 10 for k in range(21)])
    return lambda **keys: study.run({"sources": [trace], **keys}).summary["warnings"]


@pytest.mark.parametrize("use", [WARNING, DENM])
@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"origins": ["a", "ghost"]}, "origins has 'ghost'"),
        ({"origins": ["a", "early"]}, "origins has 'early', but no such vehicle runs"),
        ({"origins": ["a", "late"], "at_s": 0.2}, "origins has 'late'"),
        ({"origins": ["a"], "at_s": 30}, "at_s is 30, but the run ends at 2 s"),
    ],
)
def test_a_warning_that_nobody_raises(warnings, use, keywords, words):
    found = warnings(behaviours={"w": {"use": use, "with": keywords}})
    assert f"behaviours.w.with.{words}" in found[0]


@pytest.mark.parametrize("use", [WARNING, DENM])
def test_an_origin_needs_the_behaviour(warnings, use):
    entry = {"use": use, "with": {"origins": ["a"]}}
    assert warnings(behaviours={"w": entry}) == []
    assert "origins has 'a'" in warnings(behaviours={"w": entry | {"ids": ["b"]}})[0]


def test_a_capture_needs_a_vehicle_with_a_radio(tmp_path):
    scenario = {
        "fixed": [{"id": "a", "x": 0, "y": 0}, {"id": "b", "x": 9, "y": 0}],
        "duration_s": 1,
        "origin": "48,11",
        "behaviours": {"cam": {"use": "ers_bridge.its:CamService"}},
        "pcap_heard_by": ["a", "ghost"],
    }
    assert study.run(scenario, tmp_path).summary["warnings"] == [
        "pcap_heard_by has 'ghost', but it matches the id of no vehicle with a radio"
    ]
