import math
import re
import shutil
from contextlib import closing

import numpy as np
import pytest

from ers_bridge.report._data import read_report_data
from ers_bridge.sources import ToyTraffic
from ers_bridge.vehicles import StepInput
from support.browser import Browser
from support.parts import ROOT
from support.processes import Processes, wait_for
from support.recordings import MS, packet, record
from support.scripted import snapshot

pytestmark = pytest.mark.slow

STORED = ROOT / "test" / "stored" / "recording_v1"
MARKUP = "</script><b>'\"\\&lt;車\u2028@x"

MODEL = "const model = (name) => Bokeh.documents[0].get_model_by_name(name);"
VIEW = """const view = Object.values(Bokeh.index).flatMap((root) => root.child_views ?? [])
    .find((child) => child.model.name == "map");"""
DEEP_TEXT = """
const text = (node) => node.nodeType == Node.TEXT_NODE ? node.data
    : ["SCRIPT", "STYLE"].includes(node.tagName) ? ""
    : [...node.childNodes, ...(node.shadowRoot?.childNodes ?? [])].map(text).join("")
return text(document.body)
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("browser")) as started, closing(Browser(started)) as it:
        yield it


@pytest.fixture
def show(browser, processes, tmp_path):
    """Opens the report of a recording. The page must not complain, or ask for anything."""

    def opened(recording):
        processes.cli("report", recording, "-o", "page.html")
        browser.requests()
        browser.open(tmp_path / "page.html")

    yield opened
    assert browser.problems() == []
    asked = {url for url in browser.requests() if not url.startswith(("data:", "blob:"))}
    assert asked == {(tmp_path / "page.html").as_uri()}


def column(browser, source, name):
    script = MODEL + "return Array.from(model(arguments[0]).data[arguments[1]])"
    return browser.run(script, source, name)


def table(browser, name):
    rows = "Array.from(document.getElementById(arguments[0]).rows"
    script = f"return {rows}, (row) => Array.from(row.cells, (cell) => cell.textContent))"
    return {label: cells for label, *cells in browser.run(script, name)}


def slide(browser, number, title):
    browser.run(MODEL + "model('slider').value = arguments[0]", number)
    wait_for(lambda: title in browser.run(DEEP_TEXT), f"the title {title}")


def test_the_slider_moves_the_map_and_the_tables_hold_the_figures(browser, show, tmp_path):
    def script(time):
        scene = {"a": (691_000.125 + 10 * time, 5_335_000.01, 0, 1.5), "b": (691_011, 5_335_000.01)}
        scene = {"c": (691_000, 5_335_030)} | scene if time > 0.25 else scene
        return StepInput(snapshot(scene), 7 * MS, round(time * 10) * MS, packets=due.pop(time, ()))

    due = {0.1: [packet(10, "a"), packet(20, "b")]}
    heard = [(1, "b", 113), (1, "rsu", 115)]
    path = record(tmp_path / "run", script, 6, due[0.1], heard)
    show(path)

    slide(browser, 4, "0.4 s · 3 vehicles")
    wait_for(lambda: column(browser, "vehicles", "id") == ["c", "a", "b"])
    assert column(browser, "vehicles", "x") == [691_000, 691_004.125, 691_011]
    assert column(browser, "vehicles", "yaw") == [0, 1.5, 0]
    assert column(browser, "links", "x0") == []
    slide(browser, 2, "0.2 s · 2 vehicles · 1 of 2 links")
    wait_for(lambda: column(browser, "vehicles", "id") == ["a", "b"])
    link = [column(browser, "links", name) for name in ("x0", "y0", "x1", "y1")]
    assert link == [[691_002.125], [5_335_000.01], [691_011], [5_335_000.01]]

    scales = (
        "return [view.frame.x_scale, view.frame.y_scale].map((s) => s.compute(1) - s.compute(0))"
    )
    east, north = browser.run(VIEW + scales)
    assert east == pytest.approx(-north, rel=0.005)

    assert column(browser, "present", "mean") == [2, 2, 2, 3, 3, 3]
    assert column(browser, "age", "mean") == [7] * 6
    assert column(browser, "lag", "mean") == [0, 1, 2, 3, 4, 5]
    assert column(browser, "delivery", "ratio") == [0.5]
    assert table(browser, "bins")["9 to 10"] == ["1", "2", "0.5000"]
    assert table(browser, "fates")["Sender or receiver with no pose"] == ["0", "1"]
    assert table(browser, "latencies")["Mean"] == ["4", "100", "104"]
    assert column(browser, "radio", "share") == [0, 0.5, 1]
    assert table(browser, "counts")["Sent, and heard by nobody"] == ["1"]
    assert table(browser, "settings")["Fingerprint"][0] == read_report_data(path).fingerprint
    assert "thinned" not in browser.run(DEEP_TEXT)


def test_markup_in_ids_and_names_stays_text(browser, show, tmp_path):
    scene = snapshot({MARKUP: (0, 0), "b": (50, 20)}, frame=MARKUP)
    show(record(tmp_path / "<b>&amp;", lambda time: scene, 3))
    assert browser.run("return document.querySelector('h1').textContent") == "<b>&amp;"
    assert table(browser, "settings")["Frame"] == [MARKUP]
    assert browser.run("return document.querySelectorAll('b, #fates').length") == 0

    place = """const box = view.el.getBoundingClientRect()
    return [box.left + view.frame.x_scale.compute(0), box.top + view.frame.y_scale.compute(0)]"""
    browser.point_at(*browser.run(VIEW + place))
    wait_for(lambda: browser.run(DEEP_TEXT).count(MARKUP) == 2, "the id in a tooltip")


def test_a_run_of_one_step_with_no_snapshot_has_a_page(browser, show, tmp_path):
    show(record(tmp_path / "run", lambda time: StepInput(None), 1))
    text = browser.run(DEEP_TEXT)
    assert "0 s · 0 vehicles" in text
    assert "Snapshot age" not in text


def test_packets_that_nobody_heard_have_a_ratio_of_zero(browser, show, tmp_path):
    show(record(tmp_path / "run", lambda time: {"a": (), "b": (9,)}, 4, [packet(10, "a")]))
    assert column(browser, "delivery", "ratio") == [0]


def test_a_recording_that_was_cut_off_says_so(browser, show, tmp_path):
    traffic = ToyTraffic(300, 0)
    (file,) = record(tmp_path / "run", lambda time: traffic.at(time, 0), 150).glob("*.mcap")
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    show(tmp_path / "run")
    assert "the recording is cut off" in browser.run(DEEP_TEXT)
    assert table(browser, "settings")["Ended"] == ["cut_off"]
    assert 0 < int(table(browser, "settings")["Steps"][0]) < 150


def test_a_long_run_is_thinned_on_the_map_but_not_in_the_figures(browser, show, tmp_path):
    crowd = {f"vehicle{n}": (n, n % 7) for n in range(500)}
    usual, once = snapshot(crowd), snapshot(crowd | {"glimpse": ()})
    packets = [packet(10 + n, f"vehicle{n}") for n in range(5)]
    heard = [(n + 1, name, 150) for n in range(5) for name in crowd if name != f"vehicle{n}"]
    script = lambda time: once if math.isclose(time, 100.1) else usual  # noqa: E731
    show(record(tmp_path / "run", script, 2501, packets, heard))

    assert (tmp_path / "page.html").stat().st_size < 12_000_000
    stride = int(re.search(r"thinned to one step in (\d+)\.", browser.run(DEEP_TEXT))[1])
    assert column(browser, "frames", "time") == [*(np.arange(0, 2500, stride) / 10), 250]
    assert max(column(browser, "present", "high")) == 501
    assert table(browser, "settings")["Vehicles"] == ["501 ids, at most 501 at once"]
    assert sum(column(browser, "delivery", "received")) == 5 * 499


def test_a_crowded_step_is_thinned(tmp_path):
    scene = snapshot({f"v{n}": (n,) for n in range(10_500)})
    heard = [(1, f"v{n}", 150) for n in range(1, 3000)]
    found = read_report_data(
        record(tmp_path / "run", lambda time: scene, 4, [packet(10, "v0")], heard)
    )
    frame = found.map_frames.frames[2]
    assert (len(frame.snapshot), frame.all_vehicles) == (10_000, 10_500)
    assert (len(frame.links), frame.all_links) == (1000, 2999)
    assert found.delivery.receptions["counted"] == 2999


def test_it_replaces_only_its_own_page(processes, tmp_path):
    page = tmp_path / "recording_v1.html"
    for recording in (STORED, STORED / "metadata.yaml"):
        assert "wrote recording_v1.html" in processes.cli("report", recording)
        assert "72d802a5fbd8c510" in page.read_text(encoding="utf-8")
    page.write_text("<!DOCTYPE html>\nmy thesis")
    assert "exists and is no report" in processes.cli("report", STORED, status=1)
    assert page.read_text().endswith("my thesis")
    refused = processes.cli("report", STORED, "-o", page / "below.html", status=1)
    assert "cannot write the report" in refused


def test_what_is_no_recording_gets_one_line_and_no_page(processes, tmp_path):
    (tmp_path / "trace.csv").write_text("time,id,x,y\n0,a,0,0\n")
    processes.cli("convert", "trace.csv", "bag")
    (tmp_path / "empty").mkdir()
    (shutil.copytree(STORED, tmp_path / "broken") / "recording_v1.mcap").write_text("nonsense")
    reasons = {
        "trace.csv": "is no recording: it is not a bag",
        "bag": "is no recording: it is a bag with no recorded session",
        "empty": "is no bag",
        "broken": "is damaged",
    }
    for name, reason in reasons.items():
        (line,) = processes.cli("report", name, status=1).splitlines()
        assert reason in line
    assert not list(tmp_path.glob("*.html"))
