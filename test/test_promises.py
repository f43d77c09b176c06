"""What a release offered is still offered, and what it wrote still opens."""

import json

import pytest

from support import surface
from support.parts import STORED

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


def test_a_released_golden_file_matches(processes):
    behaviour = ("--behaviour", "ers_bridge.vehicles:AwarenessBeacon")
    output = processes.cli("verify", RELEASED / "trace.csv", RELEASED / "golden.jsonl", *behaviour)
    assert "matches" in output


def test_a_run_logs_the_events_that_the_release_logged(processes, tmp_path):
    processes.cli("verify", RELEASED / "run", "--event-log", "events.jsonl")
    then, now = (
        [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]
        for folder in (RELEASED, tmp_path)
    )
    assert now[1:] == then[1:]
    assert {entry["event"] for entry in then} >= {"Spawn", "Move", "Receive", "Despawn"}
