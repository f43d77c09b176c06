"""The rules on poses give the same answers for a bag, a table and a live topic."""

import math

import pytest
from pytest import approx

from support.live import Node
from support.sources import (
    ODOMETRY,
    findings,
    fix,
    header,
    make,
    parts,
    pose_at,
    replayed,
    stamped_pose,
    transforms,
    write_bag,
)

NORTH = math.pi / 2


def message_of(seconds, x, y, yaw, *twist):
    if not twist:
        return stamped_pose(seconds, (x, y), yaw)
    fields = header(seconds, "map") | pose_at("pose.pose", (x, y), yaw)
    return make(ODOMETRY, fields | parts("twist.twist.linear", twist))


@pytest.fixture(params=["bag", "table", "live"])
def follow(request, tmp_path):
    """Take samples of a time, x, y, a yaw and perhaps a twist. Return the poses and the rules."""

    def live(samples, **options):
        node, poses = Node("/a", **options), []
        for sample in samples:
            node.clock(sample[0])
            node.vehicles()
            node.hear("/a", message_of(*sample))
            poses.append(node.vehicles()["a"])
        return poses, {one.rule for one in node.slots.findings()}

    def stored(samples, **options):
        times = [sample[0] for sample in samples]
        path = tmp_path / str(len(list(tmp_path.iterdir())))
        if request.param == "bag":
            write_bag(path, {"/a": [message_of(*one) for one in samples]}, record=times)
        else:
            names = ["time", "x", "y", "yaw", "twist.linear.x", "twist.linear.y"][: len(samples[0])]
            rows = [["id", *names], *(["a", *one] for one in samples)]
            path.write_text("\n".join(",".join(map(str, row)) for row in rows))
        steps = replayed(path, *(time - times[0] for time in times), **options)
        return [step["a"] for step in steps], set(findings(path, **options))

    return live if request.param == "live" else stored


def speeds(poses):
    return [pose.speed_mps for pose in poses]


def test_clean_driving_draws_no_warning(follow):
    poses, rules = follow([(1 + k / 10, 0.02 * k * k, 0, 0) for k in range(100)])
    assert (poses[-1].speed_mps, rules) == (approx(39.4), set())


@pytest.mark.parametrize("metres", [8, 500, -500])
def test_nothing_is_derived_across_a_jump(follow, metres):
    samples = [(1 + k / 10, k + metres * (k >= 10), 0, 0.2 * (k >= 10)) for k in range(20)]
    poses, rules = follow(samples)
    assert [pose.x for pose in poses] == [sample[1] for sample in samples]
    assert speeds(poses[1:]) == approx([10] * 19, abs=0.3)
    assert ({pose.yaw_rate_rps for pose in poses}, rules) == ({0}, {"jump"})
    assert "jump" not in follow(samples, min_jump=1000)[1]


def test_the_way_back_from_an_outlier_is_a_jump_too(follow):
    poses, _ = follow([(1 + k / 10, k, 300 * (k == 10), 0) for k in range(20)])
    assert speeds(poses[1:]) == approx([10] * 19)


def test_a_burst_gives_no_absurd_speed(follow):
    """Three poses at a time are stamped as they arrive, 0.1 ms apart."""
    poses, rules = follow([(1 + k // 3 * 0.3 + k % 3 / 1e4, k, 0, 0) for k in range(30)])
    assert (max(speeds(poses)) < 15, rules) == (True, {"burst"})


def test_a_vehicle_that_returns_after_a_gap_starts_afresh(follow):
    samples = [(1 + k / 10 + 60 * (k >= 20), k + 100 * (k >= 20), 0, 0) for k in range(40)]
    poses, rules = follow(samples)
    assert (poses[20].speed_mps in (0, approx(10)), rules) == (True, {"gap"})


def test_a_slow_sampler_stays(follow):
    poses, rules = follow([(1 + 60 * k, 600 * k, 0, 0) for k in range(5)])
    assert (speeds(poses[1:]), rules) == ([10] * 4, set())


def test_a_twist_in_the_worlds_frame(follow):
    samples = [(1 + k / 10, -k / 2, 0, math.pi, -5, 0) for k in range(20)]
    poses, rules = follow(samples)
    assert (speeds(poses[5:]), rules) == (approx([5] * 15), {"twist_frame"})
    poses, rules = follow(samples, twist_frame="world")
    assert (speeds(poses), rules) == (approx([5] * 20), set())


def test_a_car_that_reverses_keeps_its_twist(follow):
    poses, rules = follow([(1 + k / 10, 0, -k / 2, NORTH, -5, 0) for k in range(20)])
    assert (speeds(poses), rules) == ([-5] * 20, set())


@pytest.mark.parametrize("twist", [(), (0, 1.5)])
def test_a_pedestrian_who_walks_sideways_has_a_speed(follow, twist):
    poses, _ = follow([(1 + k / 10, 0, 0.15 * k, 0, *twist) for k in range(20)])
    assert speeds(poses[4:]) == approx([1.5] * 16)


def test_no_pose_is_interpolated_through_a_jump(tmp_path):
    poses = [stamped_pose(1 + k / 10, (k + 500 * (k >= 10),)) for k in range(20)]
    steps = replayed(write_bag(tmp_path / "bag", {"/a": poses}), 0.85, 0.95, interpolate=True)
    assert [step["a"].x for step in steps] == [8.5, 9]


def test_a_new_localisation_is_not_blended(tmp_path):
    topics = {
        "/tf": [transforms(1 + k, ("map", "odom", (80 * (k >= 4),), 0)) for k in range(8)],
        "/a": [stamped_pose(1 + k / 10, (k,), frame="odom") for k in range(70)],
    }
    poses = [step["a"] for step in replayed(write_bag(tmp_path / "bag", topics), topics=["/a"])]
    assert {round(pose.x - k, 6) for k, pose in enumerate(poses)} == {0, 80}
    assert speeds(poses) == approx([10] * 70)


def test_a_silent_live_vehicle_leaves_and_a_latched_one_stays():
    node = Node("/{id}/pose")
    node.clock(1)
    node.hear("/post/pose", stamped_pose(1, (0,)), latched=True)
    for k in range(10):
        node.clock(1 + k / 10)
        node.hear("/car/pose", stamped_pose(1 + k / 10, (k,)))
    for seconds, names in ((4.8, ["car", "post"]), (5, ["post"])):
        node.clock(seconds)
        assert list(node.vehicles()) == names


@pytest.mark.parametrize(
    ("bad", "rule"),
    [((0, 0), "no_fix"), ((48, 11, 0, -1), "no_fix"), ((5_330_000, 690_000), "bad_fix")],
)
def test_a_fix_that_is_no_position_is_left_out(tmp_path, bad, rule):
    fixes = [fix(1, *bad), fix(2, 48, 11), fix(3, *bad), fix(4, 48.0001, 11)]
    bag, node = write_bag(tmp_path / "bag", {"/a": fixes}), Node("/a")
    for one in fixes:
        node.hear("/a", one)
    assert node.vehicles()["a"] == replayed(bag)[-1]["a"]
    assert node.vehicles()["a"].y == approx(11.12, abs=0.01)
    assert findings(bag) == {rule: 2} == node.slots.slots["/a"].counters.counts()


def test_fixes_that_are_swapped_are_told_by_the_origin(tmp_path, caplog):
    replayed(write_bag(tmp_path / "bag", {"/a": [fix(1, 11.5, 48.1)]}), origin="48.1,11.5")
    assert "look swapped" in caplog.text
