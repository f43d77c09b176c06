"""DataFrames as sources, and sweeps of behaviours that are in no module."""

import sys
import threading

import pytest

from ers_bridge import study
from ers_bridge.core import BridgeError
from ers_bridge.vehicles import Behaviour
from support.parts import ROOT

pd = pytest.importorskip("pandas")

SCRIPT = """
import sys
import pandas as pd
from ers_bridge import its, study
from ers_bridge.vehicles import Behaviour

FACTOR, METRES = map(float, sys.argv[1:])

class Own(Behaviour):
    def on_spawn(self):
        super().on_spawn()
        self.record("value", FACTOR * self.pose.x)

frame = pd.DataFrame({"time": [0, 0.5], "x": METRES, "y": 0})
keys = {"sources": [frame], "behaviours": {"own": {"use": Own}}, "sweep": {"seed": [1]}}
study.sweep(keys, "out")
"""


def two_cars():
    rows = [(step / 10, *car) for step in range(21) for car in ((1, step, 0), ("b", 90, 5))]
    return pd.DataFrame(rows, columns=["time", "id", "x", "y"])


def test_a_frame_is_read_as_its_table_is(tmp_path):
    frame = two_cars()
    frame.to_csv(tmp_path / "a.csv", index=False)
    wanted = study.run(tmp_path / "a.csv").summary["fingerprint"]
    timed = frame.drop(columns="time").set_axis(pd.to_timedelta(frame["time"].to_numpy(), "s"))
    renamed = {"path": frame.rename(columns={"x": "foo"}), "column": ["x=foo"]}
    for given in (
        frame,
        [frame.set_index(["time", "id"])],
        {"sources": timed},
        {"sources": [renamed]},
    ):
        assert study.run(given).summary["fingerprint"] == wanted
    assert study.run({}, changes={"sources": [frame]}).summary["fingerprint"] == wanted


def test_the_stored_scenario_repeats_a_frames_run(tmp_path):
    first = study.run(two_cars(), tmp_path / "out").summary
    assert study.run(tmp_path / "out/scenario.yaml").summary["fingerprint"] == first["fingerprint"]
    assert study.run(two_cars(), tmp_path / "out", force=True).summary["inputs"] == first["inputs"]


def test_a_bad_frame_is_refused():
    with pytest.raises(BridgeError, match="its columns are id, x, y"):
        study.run(two_cars().drop(columns="time"))
    with pytest.raises(BridgeError, match="the column 'x' twice"):
        study.run(two_cars().rename(columns={"y": "x"}))
    with pytest.raises(BridgeError, match="no rows"):
        study.run(two_cars()[:0])


@pytest.mark.slow
def test_a_scripts_sweep_is_done_again_only_after_a_change(tmp_path, processes):
    def swept(script, *arguments):
        (tmp_path / "study.py").write_text(script)
        processes.run(sys.executable, "study.py", *arguments, cwd=tmp_path)
        (path,) = (tmp_path / "out/runs").glob("*/metrics.csv")
        return pd.read_csv(path)["value"].item(), path.stat().st_mtime_ns

    first = swept(SCRIPT, "2", "10")
    assert first[0] == 20
    assert swept(f"# Only the lines move.\n{SCRIPT}", "2", "10") == first
    assert swept(SCRIPT, "3", "10")[0] == 30
    assert swept(SCRIPT, "3", "11")[0] == 33
    assert swept(SCRIPT.replace("FACTOR *", "FACTOR +"), "3", "11")[0] == 14


def test_what_cannot_be_copied_is_named(tmp_path):
    class Locked(Behaviour):
        lock = threading.Lock()

    keys = {"sources": two_cars(), "behaviours": {"own": {"use": Locked}}}
    with pytest.raises(BridgeError, match=r"Locked uses something that cannot be copied.*lock"):
        study.sweep(keys, tmp_path)


@pytest.mark.slow
def test_the_guides_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = (ROOT / "docs/guides/notebooks.md").read_text("utf-8").split("```")[1]
    exec(code.removeprefix("python"), names := {"__name__": "__main__"})
    assert len(names["results"].metrics["value"]) > 10
    assert not names["swept"].failed
    assert len(list(tmp_path.glob("powers/runs/*/metrics.csv"))) == 2
