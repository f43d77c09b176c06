"""What the earlier releases wrote still opens whole, and still verifies."""

import json
import shutil

import pytest

from ers_bridge import study
from ers_bridge.core import BridgeError
from ers_bridge.results._recorded import MeasuredRecording
from ers_bridge.scenario._verify import verify_source
from support.parts import STORED
from support.radio import IdealRadio

FIRST, SECOND = STORED / "0cee00b", STORED / "2be77c2"
BEACON, ECHO = "ers_bridge.vehicles:AwarenessBeacon", "echo_app:Echo"
EDGE = "edge_sender:EdgeSender"


@pytest.fixture(autouse=True)
def stored_modules(monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    for folder in (FIRST, SECOND):
        monkeypatch.syspath_prepend(folder)


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    ("recording", "behaviours"),
    [
        (FIRST / "run", []),
        (FIRST / "reversed", [EDGE]),
        (STORED / "recording_v1", []),
        (SECOND / "results/recording", [ECHO]),
        (SECOND / "stepped", [ECHO]),
        (SECOND / "etsi", []),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_recording_repeats_its_run(recording, behaviours):
    run = verify_source(recording, None, {"behaviours": behaviours})
    measured = MeasuredRecording(recording)
    assert run.fingerprint == measured.fingerprint == measured.recording.summary["fingerprint"]
    assert run.outbox.counts.offered > 5
    with pytest.raises(BridgeError, match=r"was recorded with|do not fit"):
        verify_source(recording, None, {"behaviours": behaviours, "seed": 99})


@pytest.mark.parametrize(
    ("source", "golden", "behaviours"),
    [
        (FIRST / "trace.csv", FIRST / "golden.jsonl", [BEACON]),
        (FIRST / "trace.csv", FIRST / "reversed.jsonl", [EDGE]),
        (STORED / "recording_v1", STORED / "golden_v1.jsonl", []),
        (SECOND / "coarse.csv", SECOND / "coarse.golden.jsonl", [BEACON]),
        (SECOND / "scenario.yaml", SECOND / "scenario.golden.jsonl", []),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_golden_file_matches(source, golden, behaviours):
    run = verify_source(source, golden, {"behaviours": behaviours})
    assert run.steps == len(lines_of(golden)) - 1


def test_an_earlier_golden_file_still_finds_a_change(tmp_path):
    folder = shutil.copytree(SECOND, tmp_path / "copy")
    scenario = folder / "scenario.yaml"
    scenario.write_text(scenario.read_text().replace("echo_app", "other_app"))
    golden = folder / "scenario.golden.jsonl"
    golden.write_text(golden.read_text().replace("echo_app", "other_app"))
    code = (folder / "echo_app.py").read_text()
    (folder / "other_app.py").write_text(code.replace('b"pong"', 'b"pang"'))
    with pytest.raises(BridgeError, match=r"step \d+ at .* differs"):
        verify_source(scenario, golden, {})


@pytest.mark.parametrize(
    ("recording", "log", "behaviours"),
    [
        (FIRST / "run", FIRST / "events.jsonl", []),
        (SECOND / "results/recording", SECOND / "results/events.jsonl", [ECHO]),
    ],
    ids=["1", "2"],
)
def test_a_repeated_run_logs_the_events_that_the_release_logged(
    tmp_path, recording, log, behaviours
):
    def entries(path):
        """Since version 2, only a packet's first reception has its payload."""
        found, payloads = lines_of(path)[1:], {}
        for data in (entry["data"] for entry in found if entry["event"] == "Receive"):
            data["payload"] = payloads.setdefault(data["packet_id"], data["payload"])
        return found

    given = {"behaviours": behaviours, "event_log": str(tmp_path / "events.jsonl")}
    verify_source(recording, None, given)
    assert entries(tmp_path / "events.jsonl") == entries(log)
    assert {entry["event"] for entry in entries(log)} >= {"Spawn", "Move", "Receive", "Despawn"}


def test_a_recording_is_served_whole(processes):
    replay = processes.replay(STORED / "recording_v1")
    with IdealRadio(replay.port, seed=3) as radio:
        assert [bool(radio.step().get("finished")) for _ in range(13)] == [False] * 12 + [True]


def test_the_report_of_a_runs_recording_has_the_runs_figures():
    summary = json.loads((SECOND / "results/summary.json").read_text())
    figures = MeasuredRecording(SECOND / "results/recording").figures
    shared = figures.keys() & summary.keys() - {"metrics", "age_mean_s", "age_p95_s"}
    assert {"pdr", "pairs_beyond_max_m", "gap_mean_s", "busy_ratio"} <= shared
    assert {key: figures[key] for key in shared} == {key: summary[key] for key in shared}
    assert figures["age_mean_s"] > summary["age_mean_s"]  # that release left out silent links
    assert MeasuredRecording(SECOND / "etsi").figures["denm_share"] == 1


def test_a_stored_scenario_gives_its_tables(tmp_path):
    scenario = tmp_path / "scenario.yaml"
    text = (SECOND / "results/scenario.yaml").read_text()
    scenario.write_text(text.replace("/srv/study", str(SECOND)))
    study.run(scenario, tmp_path / "out")
    for name in ("delivery", "latency", "busy", "metrics"):
        then, now = (folder / f"{name}.csv" for folder in (SECOND / "results", tmp_path / "out"))
        assert now.read_bytes() == then.read_bytes(), name
