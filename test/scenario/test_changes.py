"""--set, `changes` and `sweep` take a whole mapping, or one of its keys."""

import pytest

from ers_bridge.scenario._document import parse_yaml
from ers_bridge.scenario._scenario import load_scenario
from ers_bridge.sweep import plan_sweep

SCENARIO = {"fixed": [{"id": "a", "x": 0, "y": 0}], "duration_s": 1}


@pytest.mark.parametrize("key", ["power_by_type", "power_by_id"])
def test_a_mapping_is_set_whole_or_by_key(key):
    for changes in (
        {f"radio.{key}": {"a.1": 33}},
        {f"radio.{key}": parse_yaml("{a.1: 33}", "--set")},
        {f"radio.{key}.a.1": 33},
        {"radio": {key: {"a.1": 33}}},
    ):
        assert load_scenario(SCENARIO, changes).document()["radio"][key] == {"a.1": 33}


def test_a_mapping_is_swept():
    powers = [{"rsu": 20}, {"rsu": 33}]
    plan = plan_sweep(SCENARIO | {"sweep": {"radio.power_by_type": powers}})
    documents = [combination.scenario.document() for combination in plan.combinations]
    assert [document["radio"]["power_by_type"] for document in documents] == powers
