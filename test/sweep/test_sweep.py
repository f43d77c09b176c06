"""A sweep's runs, tables and figures."""

import json
import re

import matplotlib.image
import pandas
import pytest
from pytest import approx
from scipy import stats

from ers_bridge import study
from ers_bridge.sweep import plot_results
from support.parts import ROOT, require
from support.sweeps import BEHAVIOUR, Study

pytestmark = pytest.mark.slow

QUIET = "=1+1 <b>$x$"
TOY_METRIC = """
import numpy
from ers_bridge.metrics import METRICS, Metric

class LastStep(Metric):
    table_names = ("toy",)

    def add(self, table):
        self.time_s = table.step_ns / 1e9

    def tables(self):
        return {"toy": {"last_step_s": numpy.array([self.time_s])}}

    def headline(self):
        return {"last_step_s": self.time_s}

METRICS.append(LastStep)
"""


def interval(values):
    return approx(
        stats.t.interval(0.95, len(values) - 1, values.mean(), stats.sem(values)), abs=1e-7
    )


def test_the_tables_are_those_of_the_same_runs_alone(tmp_path):
    cases = {"loud": {}, QUIET: {"radio.power_dbm": 12}}
    own = Study(tmp_path, json.dumps({"case": cases, "seed": [1, 2, 3]}))
    results = study.sweep(own.scenario, own.out, jobs=2)
    alone = {
        name: [study.run(own.scenario, changes=keys | {"seed": seed}) for seed in (1, 2, 3)]
        for name, keys in cases.items()
    }
    runs = own.table("runs")
    assert list(runs.fingerprint) == [run.fingerprint for some in alone.values() for run in some]
    assert list(runs.case) == ["loud"] * 3 + ["'" + QUIET] * 3
    assert set(runs["metrics.=runs in this module"]) == {1}
    first = own.out / runs.folder[0]
    assert study.run(first / "scenario.yaml").fingerprint == runs.fingerprint[0]

    delivery = own.table("delivery")
    assert list(delivery) == ["case", "from_m", "to_m", "runs", "pdr", "ci_low", "ci_high"]
    assert results.delivery["pdr"] == approx(delivery.pdr)
    pdr = {
        name: pandas.concat(pandas.DataFrame(run.delivery).query("to_m == 250") for run in some).pdr
        for name, some in alone.items()
    }
    row = delivery.query("to_m == 250").iloc[0]
    assert (row.runs, row.pdr) == (3, approx(pdr["loud"].mean()))
    assert (row.ci_low, row.ci_high) == interval(pdr["loud"])
    (row,) = own.table("differences").query("table == 'delivery' and to_m == 250").itertuples()
    paired = stats.ttest_rel(pdr[QUIET], pdr["loud"]).confidence_interval()
    assert (row.ci_low, row.ci_high) == approx(paired, abs=1e-7)
    row = own.table("summary").query("figure == 'busy_ratio'").iloc[0]
    assert (row.ci_low, row.ci_high) == interval(runs.busy_ratio[:3])
    shares = own.table("latency").query("case == 'loud'").cumulative_share
    assert (shares.iloc[0], shares.iloc[-1], shares.is_monotonic_increasing) == (0, 1, True)
    assert "'=runs in this module" in set(own.table("metrics").name)

    page = (own.out / "report.html").read_text()
    links = re.findall(r'href="(?!data:)([^"]+)"', page)
    assert ("<b>" not in page, sum(link.startswith("runs/") for link in links)) == (True, 6)
    assert all((own.out / link.replace("%3D", "=").replace("%2B", "+")).exists() for link in links)
    names = {path.stem for path in plot_results(own.out, tmp_path / "png", "png", 88.9)}
    assert names >= {"delivery", "difference", "age", "latency", "busy", "pdr_by_case"}
    assert matplotlib.image.imread(tmp_path / "png/delivery.png").shape[1] == 3.5 * 600
    (figure, *_) = plot_results(first, tmp_path / "pdf", "pdf", 88.9)
    assert (figure.name, b"Type3" in figure.read_bytes()) == ("delivery.pdf", False)


def test_a_source_is_read_once_and_one_seed_has_no_interval(tmp_path):
    own = Study(tmp_path, "{radio.model: [80211p, ideal]}")
    (own.own / "reader.py").write_text(
        "import os\n"
        "def rows(path):\n"
        f"    open('{own.notes}/' + str(os.getpid()) + '.read', 'w').close()\n"
        "    for time in (0, 1):\n"
        "        yield from ({'time': time, 'id': n, 'x': n, 'y': 0} for n in range(3))\n"
        "    yield {'problem': 'it is torn'}\n"
    )
    results = study.sweep(own.scenario, own.out, changes={"sources.0.format": "reader:rows"})
    assert (results.failed, len(list(own.notes.glob("*.read")))) == (0, 1)
    delivery = own.table("delivery")
    assert (len(delivery), delivery.ci_low.count(), delivery.ci_high.count()) == (2, 0, 0)
    assert "it is torn" in (own.out / results.runs["folder"][1] / "report.html").read_text()


def test_a_new_metric_reaches_the_runs_and_the_tables_of_figures(tmp_path):
    own = Study(tmp_path, "{duration_s: [0.5, 1]}")
    (own.own / "probe.py").write_text(BEHAVIOUR + TOY_METRIC)
    own.sweep()
    runs = own.table("runs")
    assert list(runs.last_step_s) == [0.5, 1]
    assert list(own.table("summary").query("figure == 'last_step_s'")["mean"]) == [0.5, 1]
    assert list(own.table("differences").query("figure == 'last_step_s'").difference) == [0.5]
    first = own.out / runs.folder[0]
    assert (first / "toy.csv").read_text() == "last_step_s\n0.5\n"
    assert "toy.csv" in json.loads((first / ".ers-bridge-run.json").read_text())["files"]


def test_failed_runs_are_marked_and_the_others_go_on(tmp_path, processes):
    own = Study(tmp_path, "{behaviours.probe.with.mode: [raises, crashes, fine]}")
    assert "2 of the runs have failed" in processes.cli(*own.command, status=1)
    runs = own.table("runs")
    assert list(runs.status) == ["failed", "failed", "ok"]
    assert runs.cause[0].endswith("ValueError: as it was told")
    assert "signal 11" in runs.cause[1]
    assert "probe.py" in (own.out / runs.folder[1] / "log.txt").read_text()
    assert list(own.table("summary").query("figure == 'pdr'").failed) == [1, 1, 0]
    assert "2 of 3 runs have failed" in (own.out / "report.html").read_text()
    changes = {"behaviours.probe.with.mode": "waits"}
    results = study.sweep(own.scenario, own.out, changes=changes, time_limit_s=1)
    assert list(results.runs["cause"]) == ["it passed the time limit of 1 s"]


def test_the_example_of_a_test_car_runs(tmp_path, processes):
    require("ros", "sumo")
    processes.run("cp", "-r", ROOT / "examples/test_car", tmp_path)
    processes.run(tmp_path / "test_car/make_inputs.sh")
    changes = {"seed": 1, "equipped": 0.5, "duration_s": 4}
    results = study.sweep(tmp_path / "test_car/scenario.yaml", tmp_path / "out", changes=changes)
    weak, strong = results.metrics["mean"]
    assert 5 < weak < strong
