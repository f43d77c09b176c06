"""The results' folder, and repeating a run from it."""

import json
import os
import signal

import pytest

from ers_bridge import study
from ers_bridge.core import BridgeError
from ers_bridge.recording import verify
from ers_bridge.study import replay_of
from ers_bridge.study._recorded import MeasuredRecording
from support.parts import require
from support.processes import ERS_BRIDGE, wait_for
from support.scenarios import standing, write_trace

PAIR = {"fixed": standing(a=0, b=50), "duration_s": 1}
APP = """
from ers_bridge.vehicles import Behaviour

class Answer(Behaviour):
    def __init__(self, times):
        self.times = times[1]

    def on_packet(self, reception):
        if reception.channel != "answer" and self.random.random() < self.times:
            self.send_packet(b"!", channel="answer", receiver=reception.sender, power_dbm=10)
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_another_run_is_replaced_only_when_asked(tmp_path):
    first = study.run(PAIR | {"record": True}, tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(BridgeError, match="holds another run"):
        study.run(PAIR, tmp_path, changes={"seed": 1})
    with pytest.raises(BridgeError, match="no key"):
        study.run(PAIR, tmp_path, changes={"sead": 1}, force=True)
    with pytest.raises(BridgeError, match="would replace its own source"):
        study.run(tmp_path / "recording", tmp_path, changes={"duration_s": 1}, force=True)
    assert json.loads((tmp_path / "summary.json").read_text()) == first.summary
    assert (
        study.run(PAIR, tmp_path, changes={"seed": 1}, force=True).fingerprint != first.fingerprint
    )
    assert (contents(tmp_path)["notes.txt"], "recording" in contents(tmp_path)) == (b"mine", False)


@pytest.mark.parametrize("name", ["scenario.yaml", "report.html"])
def test_a_users_own_file_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("seed: 1")
    with pytest.raises(BridgeError, match="is no result of a run"):
        study.run(PAIR, tmp_path, force=True)
    assert contents(tmp_path) == {name: b"seed: 1"}


def test_a_failed_run_says_why_and_its_folder_can_be_used_again(tmp_path):
    study.run(PAIR, tmp_path)
    with pytest.raises(BridgeError, match="rate_hz"):
        study.run(PAIR, tmp_path, changes={"behaviours.beacon.with.rate_hz": 0}, force=True)
    assert set(contents(tmp_path)) == {"INCOMPLETE", "scenario.yaml", "metrics.csv.part"}
    assert b"rate_hz must be above 0" in contents(tmp_path)["INCOMPLETE"]
    study.run(PAIR, tmp_path)
    assert {"summary.json", "INCOMPLETE"} & set(contents(tmp_path)) == {"summary.json"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.slow
def test_a_stopped_run_never_looks_complete_and_keeps_others_out_meanwhile(
    processes, tmp_path, number
):
    (tmp_path / "long.yaml").write_text(json.dumps(PAIR | {"duration_s": 1e6}))
    running = processes.start(*ERS_BRIDGE, "run", "long.yaml", "-o", "out")
    wait_for((tmp_path / "out/metrics.csv.part").exists)
    with pytest.raises(BridgeError, match="another run is writing"):
        study.run(PAIR, tmp_path / "out", force=True)
    os.kill(running.pid, number)
    running.finish(None)
    assert running.returncode != 0
    assert set(contents(tmp_path / "out")) == {"INCOMPLETE", "scenario.yaml", "metrics.csv.part"}


@pytest.fixture(params=["80211p", "ideal"])
def scenario(request, tmp_path):
    def script(time):
        return {
            f"v{n}": (40 * n + 9 * time, 0) for n in range(12) if n / 20 < time + 0.3 < n / 5 + 0.5
        }

    write_trace(tmp_path / "cars.csv", script, [n / 10 for n in range(11)])
    (tmp_path / "answers.py").write_text(APP)
    (tmp_path / "study.yaml").write_text(
        f"sources: [cars.csv]\nequipped: 0.8\nrecord: true\nradio: {{model: {request.param}}}\n"
        "duration_s: 0.95\nbehaviours:\n  beacon: {}\n"
        "  answer: {use: 'answers:Answer', ids: [v1*, v2, v3], with: {times: {1: 0.5}}}"
    )
    return tmp_path / "study.yaml"


@pytest.mark.slow
def test_a_recording_verifies_and_reports_the_same_figures(scenario, tmp_path, processes):
    results = study.run(scenario, tmp_path / "out")
    names = ["--behaviour", "ers_bridge.vehicles:PeriodicBeacon", "--behaviour", "answers:Answer"]
    assert "name each with --behaviour" in processes.cli("verify", "out/recording", status=1)
    assert results.fingerprint in processes.cli("verify", "out/recording", *names)
    recorded = MeasuredRecording(tmp_path / "out/recording", {"measure.bin_m": 25})
    assert recorded.figures.items() <= results.summary.items()
    assert (recorded.fingerprint, recorded.figures["received"] > 100) == (results.fingerprint, True)
    assert "wrote recording.html" in processes.cli("report", "out/recording")

    (tmp_path / "answers.py").write_text(APP.replace("< self.times", "< self.times / 9"))
    assert "The behaviours have changed" in processes.cli(
        "verify", "out/recording", *names, status=1
    )


def test_a_scenario_verifies_against_a_golden_file(scenario, tmp_path):
    with replay_of(scenario, {}) as replay:
        fingerprint = verify(replay, tmp_path / "golden", update=True).fingerprint
    with replay_of(scenario, {}) as replay:
        assert verify(replay, tmp_path / "golden").fingerprint == fingerprint
    assert study.run(scenario, changes={"record": False}).fingerprint == fingerprint
    scenario.write_text(scenario.read_text().replace("{model:", "{stack_delay_s: 0.002, model:"))
    with (
        replay_of(scenario, {}) as replay,
        pytest.raises(BridgeError, match="has other events or packets"),
    ):
        verify(replay, tmp_path / "golden")


@pytest.mark.slow
def test_bologna_gives_every_result_and_its_stored_scenario_the_same_again(tmp_path):
    results = study.run(require("data") / "bologna", tmp_path / "out", changes={"duration_s": 5})
    summary, delivery = results.summary, results.delivery
    assert (summary["steps"], summary["warnings"], delivery["to_m"][-1]) == (51, [], 1000)
    assert summary["packets"]["offered"] == pytest.approx(50 * 488, rel=0.01)
    assert delivery["pdr"][0] > 0.9 > 0.01 > delivery["pdr"][-1]
    assert study.run(tmp_path / "out/scenario.yaml").fingerprint == results.fingerprint
