"""What a release offered is still offered, and what it wrote still opens."""

import json

import pytest

from ers_bridge.study._recorded import MeasuredRecording
from support import surface
from support.parts import STORED
from support.radio import IdealRadio

RELEASED = STORED / "0cee00b"


def is_optional(parameter):
    return "=" in parameter or parameter.startswith("*")


@pytest.mark.parametrize("part", surface.PARTS)
def test_all_that_was_released_is_still_there(part):
    lines = map(json.loads, (RELEASED / "surface.jsonl").read_text().splitlines())
    released = {name: form for where, name, form in lines if where == part}
    today = surface.PARTS[part]()
    assert len(released) > 5
    assert released.keys() - today.keys() == set()
    for name, form in released.items():
        assert today[name][: len(form)] == form, name
        assert all(map(is_optional, today[name][len(form) :])), name


def test_a_released_recording_repeats_its_run(processes):
    summary = json.loads((RELEASED / "summary.json").read_text())
    assert summary["packets"]["delivered"] > 20
    assert f"fingerprint {summary['fingerprint']}" in processes.cli("verify", RELEASED / "run")


@pytest.mark.parametrize(
    "arguments",
    [
        [RELEASED / "reversed", "--behaviour", "edge_sender:EdgeSender"],
        [
            RELEASED / "trace.csv",
            RELEASED / "reversed.jsonl",
            "--behaviour",
            "edge_sender:EdgeSender",
        ],
        [STORED / "recording_v1"],
        [STORED / "recording_v1", STORED / "golden_v1.jsonl"],
    ],
    ids=["recording", "golden", "mixed recording", "mixed golden"],
)
@pytest.mark.slow
def test_where_the_corrected_order_of_packets_changes_a_fingerprint_verify_says_so(
    processes, arguments
):
    output = processes.cli(
        "verify", *arguments, status=1, cwd=RELEASED, env={"PYTHONDONTWRITEBYTECODE": "1"}
    )
    assert "in the wrong order" in output
    assert "behaviours have changed" not in output


def test_such_a_recording_still_opens_whole(processes):
    replay = processes.replay(STORED / "recording_v1")
    with IdealRadio(replay.port, seed=3) as radio:
        assert [bool(radio.step().get("finished")) for _ in range(13)] == [False] * 12 + [True]
    replay.expect("in the wrong order")
    assert MeasuredRecording(STORED / "recording_v1").fingerprint == "72d802a5fbd8c510"


def test_a_run_logs_the_events_that_the_release_logged(processes, tmp_path):
    processes.cli("verify", RELEASED / "run", "--event-log", "events.jsonl")
    then, now = (
        [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]
        for folder in (RELEASED, tmp_path)
    )
    payloads = {}
    for entry in now:
        if entry["event"] == "Receive":  # only a packet's first reception has its payload
            data = entry["data"]
            assert (data["payload"] is None) == (data["packet_id"] in payloads)
            data["payload"] = payloads.setdefault(data["packet_id"], data["payload"])
    assert now[1:] == then[1:]
    assert {entry["event"] for entry in then} >= {"Spawn", "Move", "Receive", "Despawn"}
