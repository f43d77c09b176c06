"""What a sweep would run, and what it refuses before any run starts."""

import pytest

from ers_bridge.protocol import BridgeError
from ers_bridge.scenario._document import parse_yaml
from ers_bridge.sweep import check_sweep, plan_sweep
from support.parts import ROOT
from support.scenarios import standing
from support.sweeps import Study

BASE = {"fixed": standing(a=0, b=50), "duration_s": 0.5}


def plan(sweep, **more):
    return plan_sweep(BASE | {"sweep": parse_yaml(sweep, "")}, **more)


def test_every_combination_is_run():
    runs = list(plan("{seed: [1, 2], radio: {power_dbm: [10, 20]}, fixed.0.id: [007]}").runs())
    assert [(s.settings.seed, s.radio.power_dbm, s.fixed[0].id) for _, _, s in runs] == [
        (seed, power, "007") for power in (10, 20) for seed in (1, 2)
    ]
    assert runs[1][1] == {"seed": 2, "radio.power_dbm": 10, "fixed.0.id": "007"}


def test_a_case_changes_keys_together():
    found = plan("{case: {plain: , near: {radio.model: ideal, radio.range_m: 9}}}").combinations
    assert [(setting.values["case"], setting.scenario.radio.model) for setting in found] == [
        ("plain", "80211p"),
        ("near", "ideal"),
    ]


def test_set_pins_a_swept_key_or_sweeps_another():
    changes = {"equipped": 0.5, "sweep.radio.power_dbm": [1, 2]}
    found = plan("{equipped: [0.1, 1], seed: [4]}", changes=changes)
    assert found.keys == {"seed": [4], "radio.power_dbm": [1, 2]}
    assert {setting.scenario.keys.equipped for setting in found.combinations} == {0.5}


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("{radio.powr_dbm: [1]}", "did you mean radio.power_dbm"),
        ("{equipped: [1, 2]}", "with equipped=2: equipped must be from 0 to 1"),
        ("{seed: [1, 1.5]}", "seed must be an integer"),
        ("{seed: 3}", "must be a list"),
        ("{seed: []}", "must be a list"),
        ("{equipped: [1, 1.0]}", "a value twice"),
        ("[seed]", "sweep must map keys"),
        ("{case: [a]}", "sweep.case must map names"),
        ("{equipped: [1], case: {a: {equipped: 0}}}", "also in a case"),
        ("{radio.model: [80211p, ideal], radio.power_dbm: [1]}", "model=ideal.*radio.power_dbm"),
        ("{behaviours.beacon.with.rate_hz: [1, -1]}", "=-1: .*with.rate_hz must be above 0"),
        ("{behaviours.beacon.with.rate_hz: [true]}", "rate_hz must be a number, not True"),
        ("{behaviours.beacon.with.rate: [1]}", "is no keyword"),
        ("{behaviours.b.use: ['nowhere:Thing']}", "cannot load behaviour"),
        (f"{{sources: ['{ROOT}/LICENSE']}}", "names no time"),
        (f"{{seed: {list(range(400))}, fixed.0.x: {list(range(400))}}}", "160,000 runs"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_combination_is_named(sweep, message):
    with pytest.raises(BridgeError, match=message):
        check_sweep(plan(sweep))


def test_the_baseline_is_a_swept_value():
    assert plan("{equipped: [0.5, 1], seed: [1]}").baseline == {"equipped": 0.5}
    with pytest.raises(BridgeError, match=r"must be one of 0\.5, 1, not 2"):
        plan("{equipped: [0.5, 1]}", baseline={"equipped": 2})


def test_a_dry_run_lists_the_runs_and_writes_nothing(tmp_path, processes):
    own = Study(tmp_path, "{equipped: [0.5], seed: [1, 2]}")
    lines = processes.cli(*own.command, "--dry-run").splitlines()
    assert lines == ["equipped=0.5 seed=1", "equipped=0.5 seed=2"]
    assert (own.out.exists(), own.started()) == (False, 0)


@pytest.mark.parametrize("name", ["density", "warning"])
def test_an_example_is_valid(name):
    found = plan_sweep(ROOT / "examples" / name / "scenario.yaml")
    check_sweep(found)
    assert len(found.combinations) >= 3
