"""Each real file, through `ers-bridge replay FILE` with no flag."""

import json

import pytest
from pytest import approx

from support.parts import require

pytestmark = pytest.mark.slow


@pytest.fixture
def steps_of(processes):
    def replay(name):
        port = processes.replay(require("data") / name).port
        processes.cli("probe", "--port", port, "--output", "steps.jsonl", "--force")
        with (processes.folder / "steps.jsonl").open() as lines:
            *steps, last = map(json.loads, lines)
        assert last["finished"]
        return steps

    return replay


def test_the_sumo_file_and_the_bag_of_bologna_agree_pose_for_pose(steps_of):
    bag, sumo = steps_of("bologna"), steps_of("bologna.fcd.xml.gz")
    counts = [len(step["vehicles"]) for step in bag]
    assert (len(counts), sum(counts), counts[0], counts[-1]) == (301, 150_291, 485, 514)
    assert [sum(len(step[key]) for step in bag) for key in ("spawned", "despawned")] == [556, 42]
    for ours, theirs in zip(sumo, bag, strict=True):
        for key in ("spawn_info", "despawned"):
            assert ours[key] == theirs[key]
        for one, other in zip(ours["vehicles"], theirs["vehicles"], strict=True):
            assert abs(one.pop("yaw") - other.pop("yaw")) < 1e-14
            assert one == other


def test_ngsim(steps_of):
    steps = steps_of("ngsim_us101.csv")
    _, *lines = (require("data") / "ngsim_us101.csv").read_text().splitlines()
    rows = {
        (float(t), name, *map(float, pose)) for t, name, _, *pose in (s.split(",") for s in lines)
    }
    keys = ("id", "x", "y", "yaw", "speed_mps")
    assert rows == {
        (s["sim_time"], *(v[key] for key in keys)) for s in steps for v in s["vehicles"]
    }
    assert (len(rows), sum(len(step["spawned"]) for step in steps), len(steps)) == (1271, 22, 101)


def test_autoware(steps_of):
    steps = steps_of("autoware_odometry.db3")
    (first,) = steps[0]["vehicles"]
    pose = [first[key] for key in ("x", "y", "z", "yaw", "speed_mps")]
    assert pose == approx([966.5026, 1036.0884, 100, 0.0155, 1.0261], abs=5e-5)
    assert [len(step["vehicles"]) for step in steps] == [1] * 533


def test_evo(steps_of):
    steps = steps_of("evo_tf")
    assert [len(step["vehicles"]) for step in steps] == [1] * 517
    (first,) = steps[0]["vehicles"]
    assert (first["id"], first["x"], first["y"]) == (
        "base_link",
        1.1603796887148006,
        -2.942426888388735,
    )


def test_interaction(steps_of):
    first = steps_of("interaction_tracks.csv")[0]
    assert first["stamp_ns"] == 100_000_000
    assert [(v["id"], v["x"], v["y"], v["speed_mps"]) for v in first["vehicles"]] == [
        ("1", 1, 2.5, 10)
    ]
