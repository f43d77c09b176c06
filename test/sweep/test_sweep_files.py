"""What a sweep's runs depend on, and what it does to the files in its folder."""

import json
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pyarrow.parquet
import pytest

from ers_bridge import study
from ers_bridge.core import BridgeError
from ers_bridge.sweep import plot_results
from support.parts import ROOT
from support.processes import ERS_BRIDGE
from support.scenarios import standing
from support.sweeps import Study, contents, put, tables_in

pytestmark = pytest.mark.slow

READER = """
import pathlib, sqlite3
import pyarrow.parquet
from ers_bridge.vehicles import Behaviour

HERE = pathlib.Path(__file__).parent

class Reader(Behaviour):
    def __init__(self, tables, log):
        self.tables = tables
        open(log, "a").write("started")

    def on_spawn(self):
        value = sum(int(path.read_text()) for path in (HERE / "parts").glob("*"))
        for path in (*self.tables, HERE / "literal.parquet"):
            value += pyarrow.parquet.read_table(str(path))["value"][0].as_py()
        database = sqlite3.connect(HERE / ("values" + ".db"))
        self.record("value", value + database.execute("PRAGMA user_version").fetchone()[0])
"""


def write_value(path, value):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.table({"value": [value]}), path)
    elif path.suffix == ".db":
        with closing(sqlite3.connect(path)) as database:
            database.execute(f"PRAGMA user_version = {value}")
    else:
        path.write_text(str(value))


def test_a_run_depends_on_every_file_that_it_reads(tmp_path):
    files = [tmp_path / n for n in ("keyword.parquet", "literal.parquet", "values.db", "parts/a")]
    files.append(tmp_path / "set/0.parquet")
    for path in files:
        write_value(path, 0)
    (tmp_path / "reader.py").write_text(READER)
    (log := tmp_path / "log.txt").touch()
    keywords = {"tables": ["keyword.parquet", "./set"], "log": "log.txt"}
    role = {"use": "reader:Reader", "with": keywords}
    keys = {"fixed": standing(a=0), "duration_s": 0.1, "behaviours": {"own": role}}
    (scenario := tmp_path / "study.yaml").write_text(json.dumps(keys))

    def value():
        return study.sweep(scenario, tmp_path / "out").runs["metrics.value"][0]

    assert (value(), value(), log.read_text()) == (0, 0, "started")
    inputs = study.run(scenario).summary["inputs"]
    assert set(map(Path, inputs)) == {*files, tmp_path / "reader.py"}
    (summary,) = tmp_path.glob("out/runs/*/summary.json")
    assert json.loads(summary.read_text())["inputs"] == inputs
    for count, path in enumerate([*files, tmp_path / "parts/new"], 1):
        write_value(path, 1)
        assert value() == count, path


def test_a_run_depends_on_a_sources_companion_also_if_that_is_new(tmp_path):
    (tmp_path / "00.kitti").write_text("".join(f"1 0 0 0 0 1 0 0 0 0 1 {n}\n" for n in range(3)))

    def duration_s():
        results = study.sweep(tmp_path / "00.kitti", tmp_path / "out")
        summary = tmp_path / "out" / results.runs["folder"][0] / "summary.json"
        return json.loads(summary.read_text())["duration_s"]

    assert duration_s() == 0.2
    for last in (0.4, 0.6):
        (tmp_path / "times.txt").write_text(f"0\n{last / 2}\n{last}\n")
        assert duration_s() == last


def test_a_file_that_changes_during_the_sweep_is_not_averaged(tmp_path, processes):
    own = Study(tmp_path, "{behaviours.probe.with.mode: [fine, waits, last]}")
    (own.own / "value.txt").write_text("1")
    (own.own / "late.py").write_text(f"VALUE = int(open('{own.own}/value.txt').read())")
    sweep = processes.start(*ERS_BRIDGE, *own.command, "-j", 1)
    own.waiting()
    (own.own / "value.txt").write_text("2")
    own.go()
    assert "value.txt has changed during the sweep" in sweep.finish(1)
    assert list(own.table("runs").status) == ["failed", "failed", "ok"]


def test_a_users_files_stay_and_old_figures_go(tmp_path):
    own = Study(tmp_path, "{behaviours.probe.with.mode: [raises, fine]}")
    failed, _ = study.sweep(own.scenario, own.out).runs["folder"]
    put(own.out, f"{failed}/notes.txt")
    mine = put(own.out, "runs/mine/log.txt", ".work/mine", "figures/sketch.pdf")
    plot_results(own.out, own.out / "figures", "svg", 88.9)
    own.sweep(**{"behaviours.probe.with.mode": "fine"})
    assert mine.items() <= contents(own.out).items()
    assert contents(own.out / "earlier") == {f"{Path(failed).name}/notes.txt": b"mine"}
    assert list(contents(own.out / "figures")) == ["sketch.pdf"]
    put(own.out, "summary.csv")
    with pytest.raises(BridgeError, match=r"summary\.csv has been changed"):
        own.sweep()


def test_a_sweep_opens_no_socket_and_keeps_the_earlier_results_until_it_ends(tmp_path, processes):
    own = Study(tmp_path, "{seed: [1]}")
    own.sweep()
    before = contents(own.out)
    sweep = processes.start(*ERS_BRIDGE, *own.command, "--set", "behaviours.probe.with.mode=waits")
    for pid in (own.waiting(), sweep.pid):
        assert not [fd for fd in Path(f"/proc/{pid}/fd").iterdir() if fd.is_socket()]
    sweep.send_signal(signal.SIGINT)
    sweep.finish(1)
    assert contents(own.out) == before


def test_a_sweep_with_no_manifest_plots_and_moves_aside(tmp_path):
    own, stored = Study(tmp_path, "{seed: [1]}"), ROOT / "test/stored/2be77c2/sweep"
    shutil.copytree(stored, own.out)
    assert plot_results(own.out, own.out / "figures", "svg", 88.9)
    own.sweep()
    assert tables_in(own.out / "earlier/results") == tables_in(stored)
    assert contents(stored / "runs").items() <= contents(own.out / "earlier").items()
    assert (len(list(own.out.glob("runs/*"))), contents(own.out / "figures")) == (1, {})
