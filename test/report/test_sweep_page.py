"""A sweep's page, in a real Chromium and on paper."""

import re
import shutil
import subprocess
from urllib.parse import unquote

import pytest

from ers_bridge import study
from support.parts import missing
from support.scenarios import write_trace

pytestmark = pytest.mark.slow

NAME = "a_behaviour_with_a_name_that_goes_on_and_on"
KEYS = {
    f"behaviours.{NAME}.with.payload_bytes": [100, 1000],
    f"behaviours.{NAME}.with.rate_hz": [10],
    "case": {"the_first_case_with_a_long_name_and_no_space": {}, "silent": {"equipped": 0}},
}
RIGHT = "\ue014"


def sweep(folder, keys):
    cars = {f"car{n}": (70 * n, 0) for n in range(12)}
    if not (source := folder / "road.csv").exists():
        write_trace(source, lambda time: cars, [0, 1, 2])
    behaviours = {NAME: {"use": "ers_bridge.vehicles:PeriodicBeacon"}}
    scenario = {"sources": [str(source)], "behaviours": behaviours, "sweep": keys}
    return study.sweep(scenario, folder / "out")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("sweep"), KEYS)


@pytest.fixture
def page(browser, results):
    browser.open(results.folder / "report.html")
    yield
    assert browser.problems() == []


def test_on_a4_every_figure_of_every_table_is_on_the_paper(browser, page, tmp_path):
    if not shutil.which("pdftotext"):
        missing("needs pdftotext, of poppler-utils")
    (tmp_path / "page.pdf").write_bytes(browser.pdf())
    command = ["pdftotext", "-raw", "-cropbox", tmp_path / "page.pdf", "-"]
    printed = re.sub(r"\s", "", subprocess.check_output(command, text=True))
    tables = "document.querySelectorAll('.wide tr')"
    rows = browser.run(f"return Array.from({tables}, (row) => row.textContent)")
    assert len(rows) > 15
    assert [row for row in rows if re.sub(r"\s", "", row) not in printed] == []


def test_a_chart_is_read_off_in_the_numbers_of_the_table(browser, page, results):
    browser.focus("#delivery .plot")
    browser.press(RIGHT)
    head, *lines = browser.text("#delivery output").splitlines()
    assert head == "distance (m) 62.5 · packet delivery ratio"
    assert lines[0].startswith("100 bytes, the_first_case")
    assert float(lines[0].rpartition(": ")[2]) == pytest.approx(results.delivery["pdr"][0], 1e-3)
    drawn = [float(row[1]) for row in browser.cells("delivery")[1:]]
    assert drawn == pytest.approx(results.delivery["pdr"][: len(drawn)])


def test_a_banner_names_its_runs(browser, page):
    assert "no packet was sent" in browser.text(".warning")
    links = "document.querySelector('.warning').querySelectorAll('a')"
    named = browser.run(f"return Array.from({links}, (link) => link.textContent)")
    assert [text.rpartition(", ")[2] for text in named] == ["case silent"] * 2


def test_the_links_go_both_ways(browser, page, results):
    assert browser.text("#runs a") == "Report of run 1"
    assert unquote(browser.follow("#runs a")).endswith(f"{results.runs['folder'][0]}/report.html")
    assert "payload 100 bytes, " in browser.text("#in-sweep")
    assert browser.follow("#in-sweep a") == (results.folder / "report.html").as_uri()


def test_a_run_that_is_used_again_shows_its_setting_in_the_new_sweep(browser, tmp_path):
    sweep(tmp_path, {"case": {"old <name>": {"radio.power_dbm": 10}, "gone": {}}})
    (first,) = tmp_path.glob("out/runs/*old*/summary.json")
    written_ns = first.stat().st_mtime_ns
    for _ in range(2):
        results = sweep(tmp_path, {"radio.power_dbm": [10]})
        place = results.folder / results.runs["folder"][0]
        assert (place / "summary.json").stat().st_mtime_ns == written_ns
    browser.open(place / "report.html")
    assert browser.text("#in-sweep strong") == "power 10 dBm"
    assert "old" not in browser.text("#in-sweep")
    (retired,) = tmp_path.glob("out/earlier/*/report.html")
    browser.open(retired)
    assert browser.box("#in-sweep a")["width"] == 0


def test_a_notebook_shows_the_table_and_the_charts(results):
    html = results._repr_html_()
    assert "<td>1000 bytes</td>" in html
    assert 'alt="packet delivery ratio against distance (m)"' in html


def test_it_says_the_warm_up_and_which_runs_have_not_settled(browser, tmp_path):
    results = sweep(tmp_path, {"measure.warm_up_s": [0.5, 60]})
    assert "1 of 2 runs are too short to have settled" in repr(results)
    browser.open(results.folder / "report.html")
    assert "left out as a warm-up" in browser.text(".subtitle")
    assert browser.text(".warning a") == "warm up 60 s"
