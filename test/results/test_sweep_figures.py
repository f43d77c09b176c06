"""A sweep's tables have the headline figures, with their ranges, and by channel."""

import json
import math
import shutil

import pytest

from ers_bridge import study
from ers_bridge.core import BridgeError
from ers_bridge.sweep._plan import plan_sweep
from ers_bridge.sweep._results import plot_results
from ers_bridge.sweep._statistics import tables_of
from support.parts import STORED
from support.scenarios import MS, exchange, rows, send, standing


def sweep_of(folder, runs):
    """`runs` maps each setting to a mapping of seeds to the range of the radio and `max_m`."""
    plan = [send(n * 40 * MS, "a", channel="=x" if n % 4 else "") for n in range(20)]
    entries = []
    for case, seeds in runs.items():
        for seed, (range_m, max_m) in seeds.items():
            keys = {"radio": {"model": "ideal", "range_m": range_m}, "measure": {"max_m": max_m}}
            exchange({"a": 0, "b": 90, "c": 190}, plan, output=folder / f"{case}{seed}", **keys)
            entry = {"values": {"case": case, "seed": seed}, "folder": f"{case}{seed}"}
            entries.append(entry | {"status": "ok", "cause": ""})
    return {
        "keys": {"case": list(runs), "seed": [1, 2]},
        "baseline": {"case": "a"},
        "runs": entries,
    }


@pytest.mark.slow
def test_the_tables(tmp_path):
    runs = {"a": {1: (100, 400), 2: (100, 400)}, "b": {1: (100, 200), 2: (300, 200)}}
    index = sweep_of(tmp_path, runs)
    tables = tables_of(tmp_path, index)
    found = rows(tables["summary"], "case", "figure", "mean", "within_m")
    summary = {row[:2]: row[2:] for row in found}
    assert (summary["a", "pdr"], summary["b", "pdr"]) == ((0.5, 400), (0.75, 200))
    assert summary["a", "stale_within_300m"] == (0, 300)
    assert summary["a", "range_90_m"][0] == 175
    assert math.isnan(summary["b", "range_90_m"][0])
    assert tables["runs"]["max_m"].tolist() == [400, 400, 200, 200]
    assert rows(tables["delivery_by_channel"], "channel", "to_m", "pdr")[4:] == [
        (channel, *row) for channel in ("", "=x") for row in ((100, 1), (200, 0.5))
    ]
    assert ("b", "=x", "pairs", 30) in rows(
        tables["summary_by_channel"], "case", "channel", "figure", "mean"
    )
    for name in ("age", "latency"):
        assert set(tables[f"{name}_by_channel"]["channel"]) == {"", "=x"}

    path = tmp_path / "a1/summary.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 1}))
    with pytest.raises(BridgeError, match="define the figures differently"):
        tables_of(tmp_path, index)


@pytest.mark.slow
def test_results_of_an_earlier_release_plot_and_say_that_they_differ(tmp_path, caplog):
    folder = shutil.copytree(STORED / "2be77c2/results", tmp_path / "old")
    names = {path.name for path in plot_results(folder, tmp_path / "figures", "svg", 90)}
    assert {"delivery.svg", "age.svg"} <= names
    assert "leave out silent links" in caplog.text


def test_all_settings_have_the_longest_warm_up():
    cases = {"plain": {}, "controlled": {"its.dcc": "reactive"}, "lte": {"radio.model": "ltev2x"}}
    scenario = {"fixed": standing(a=0, b=90), "duration_s": 3}
    plan = plan_sweep(scenario | {"sweep": {"case": cases}})
    assert [entry.scenario.measure.warm_up_s for entry in plan.combinations] == [2, 2, 2]
    assert study.run(scenario).summary["warm_up_s"] == 0
    assert study.run(scenario | {"radio": {"model": "ltev2x"}}).summary["warm_up_s"] == 2
