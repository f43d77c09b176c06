"""Pages and figures of results with several channels, from the example of a town."""

import shutil

import pytest

from ers_bridge import study
from ers_bridge.report import charts_of
from support.parts import ROOT
from support.processes import Processes

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    folder = shutil.copytree(ROOT / "examples/town", tmp_path_factory.mktemp("sweep") / "town")
    with Processes(folder) as processes:
        processes.run("python", folder / "make_town.py")
    return folder


@pytest.fixture(scope="module")
def results(town):
    changes = {"equipped": 0.4, "seed": 1, "duration_s": 2.3}
    return study.sweep(town / "scenario.yaml", town / "out", changes=changes)


def test_the_own_rule_keeps_the_awareness_with_less_load(results):
    cam, cpm, own = results.runs["awareness"]
    assert cam < 0.6 * own
    assert own == pytest.approx(cpm, abs=0.05)
    cam, cpm, own = results.runs["busy_ratio"]
    assert cam < own < cpm


def test_a_sweep_draws_age_only_by_channel(results, tmp_path):
    names = {path.stem for path in results.plot(tmp_path, figures=["age*"], format="svg")}
    assert {"age_cam", "age_cpm", "age_within_100m_s_cam_by_case"} <= names
    assert all("_cam" in name or "_cpm" in name for name in names)


def test_a_sweeps_page_leads_with_ranges_and_says_the_range_of_what_is_pooled(browser, results):
    browser.open(results.folder / "report.html")
    head, first, *_ = browser.cells("summary")
    assert head == [
        *("case", "runs", "range at 90% delivery (m)", "range at 50% delivery (m)"),
        *(f"delivery at {metres} m (%)" for metres in (50, 100, 200)),
        "delivery within 300 m (%)",
    ]
    assert float(first[-1]) == pytest.approx(100 * results.runs["pdr"][0], 1e-3)
    assert "Age of information, by channel" in browser.text()


def test_a_run_has_a_line_for_each_channel(results):
    run = study.run(results.folder / results.runs["folder"][1] / "scenario.yaml")
    charts = {chart.name: chart for chart in charts_of(run.tables, {})}
    for name in ("delivery_by_channel", "age", "latency"):
        assert [line.label for line in charts[name].lines] == ["CAM", "CPM"]
    table = run.age_by_channel
    ages_s = table["age_mean_s"][table["channel"] == "etsi/cpm"]
    assert charts["age"].lines[1].y == pytest.approx(1e3 * ages_s, nan_ok=True)
