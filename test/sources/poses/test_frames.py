"""TF, start poses and offsets, in bags."""

import math

import numpy as np
import pytest
from hypothesis import given, strategies as st
from pytest import approx

from ers_bridge.core import SourceError
from ers_bridge.sources.formats import open_source
from ers_bridge.sources.poses._geometry import Transform
from support.sources import header, make, odometry, replayed, stamped_pose, transforms, write_bag

QUARTER = math.pi / 2

points = st.tuples(*[st.floats(-100, 100)] * 3)
turns = st.tuples(*[st.floats(-1, 1)] * 4).filter(lambda q: math.hypot(*q) > 0.1)
rigids = st.builds(lambda p, q: Transform(p, tuple(v / math.hypot(*q) for v in q)), points, turns)


def matrix(rigid):
    """By Rodrigues' formula, which the product does not use."""
    *axis, w = rigid.turn
    cross = np.cross(np.eye(3), axis)
    whole = np.eye(4)
    whole[:3, :3] += 2 * w * cross + 2 * cross @ cross
    whole[:3, 3] = rigid.shift
    return whole


@given(rigids, rigids, points)
def test_transforms_agree_with_matrices(outer, inner, point):
    expected = np.linalg.inv(matrix(outer)) @ matrix(inner) @ [*point, 1]
    assert outer.inverse().after(inner).apply(point) == approx(expected[:3], abs=1e-9)


@pytest.fixture
def bag(tmp_path):
    return lambda topics: write_bag(tmp_path / "bag", topics)


def test_a_vehicle_is_followed_through_static_and_blended_transforms(bag):
    moving = [transforms(t, ("odom", "foot", (1, 0), 0)) for t in (99, 100, 101, 102, 103)]
    # Halfway between these yaws is pi, the short way round.
    moving += [
        transforms(t, ("map", "odom", (x, 0), yaw)) for t, x, yaw in ((100, 0, 3), (102, 8, -3))
    ]
    static = transforms(1, ("foot", "base_link", (0, 0, 0.5), 0), ("earth", "map", (6e6, 0), 1))
    path = bag({"/tf": moving, "/tf_static": [static]})
    assert open_source(path).start_ns == 100 * 10**9
    _, middle, last, held = (step["base_link"] for step in replayed(path))
    assert (*middle[:3], abs(middle.yaw)) == approx((3, 0, 0.5, math.pi))
    assert held[:4] == last[:4] == approx((8 + math.cos(3), -math.sin(3), 0.5, -3))
    assert replayed(path, frame="odom")[0]["base_link"] == (1, 0, 0.5, 0, 0, 0)


def test_child_frames_choose_the_vehicles(bag):
    frames = ("a/base_link", "b/base_link", "hero")
    path = bag({"/tf": [transforms(1, *(("world", frame, (1,), 0) for frame in frames))]})
    assert list(replayed(path)[0]) == ["a", "b"]
    assert list(replayed(path, child_frames=["hero"])[0]) == ["hero"]
    with pytest.raises(SourceError, match=r"no frame 'car' moves.*a/base_link, b/base_link, hero"):
        replayed(path, child_frames=["hero", "car"])


def test_each_namespace_has_a_tree_of_its_own(bag):
    topics = {}
    for name, x in (("a", 10), ("b", 20)):
        topics[f"/{name}/tf_static"] = [transforms(1, ("map", "odom", (x,), 0))]
        topics[f"/{name}/tf"] = [transforms(1, ("odom", "base_link", (1,), 0))]
        topics[f"/{name}/odom"] = [odometry(1, (1,), frame="odom")]
    path = bag(topics)
    for pattern in ("/{id}/tf", "/{id}/odom"):
        (step,) = replayed(path, topics=[pattern])
        assert {name: pose.x for name, pose in step.items()} == {"a": 11, "b": 21}


def test_a_transform_that_has_stopped_holds_with_a_warning(bag, caplog):
    topics = {"/tf": [transforms(1, ("map", "odom", (10,), 0))]}
    assert replayed(bag(topics | {"/o": [odometry(9, (1,), frame="odom")]}))[0]["o"].x == 11
    assert "from 'odom' to 'map' is used 8.0 s after its stamp" in caplog.text


def test_a_goal_is_not_taken_for_the_vehicle(bag):
    tf = transforms(1, ("map", "base_link", (1,), 0))
    with pytest.raises(SourceError, match=r"several sources.*/goal_pose.*/tf"):
        replayed(bag({"/tf": [tf], "/goal_pose": [stamped_pose(1, (9,))]}))


def test_a_frame_that_is_upside_down_turns_yaw_and_its_rate_round(bag):
    north_east_down = (0.5**0.5, 0.5**0.5, 0, 0)
    topics = {
        "/tf_static": [transforms(1, ("map", "ned", (0, 0), north_east_down))],
        "/odom": [odometry(1, (1, 2, -3), 0.25, speed=4, rate=0.5, frame="ned")],
    }
    assert replayed(bag(topics)) == [{"odom": approx((2, 1, 3, QUARTER - 0.25, 4, -0.5))}]


def test_our_own_type_is_moved_only_on_request(bag):
    vehicle = make("ers_bridge/msg/VehiclePose", {"id": "a", "x": 1.0, "speed_mps": 2.0})
    poses = make("ers_bridge/msg/VehiclePoseArray", header(1, "site") | {"vehicles": [vehicle]})
    links = ("map", "site", (10, 0), QUARTER), ("map", "yard", (0, -5), 0)
    path = bag({"/poses": [poses], "/tf_static": [transforms(1, *links)]})
    assert replayed(path) == [{"a": (1, 0, 0, 0, 2, 0)}]
    assert replayed(path, frame="yard") == [{"a": approx((10, 6, 0, QUARTER, 2, 0))}]
    assert replayed(path, offsets=["/poses=-3,0"]) == [{"a": (-2, 0, 0, 0, 2, 0)}]


def test_frames_with_no_transform_are_never_mixed(bag):
    path = bag({f"/{n}/odom": [odometry(1, (1,), rate=0.5, frame=f"{n}/odom")] for n in "ab"})
    with pytest.raises(
        SourceError, match=r"/a/odom is in 'a/odom', /b/odom is in 'b/odom'.*--start"
    ):
        replayed(path, topics=["/{id}/odom"])
    starts = ["a=10,20,3.141592653589793", f"/b/odom=0,0,5,{QUARTER}"]
    (step,) = replayed(path, topics=["/{id}/odom"], start_poses=starts, offsets=["b=2,1"])
    assert step == {
        "a": approx((9, 20, 0, math.pi, 1, 0.5)),
        "b": approx((-1, 3, 5, QUARTER, 0.5, 0.5)),
    }


def test_sharing_odom_draws_a_warning_until_the_starts_are_given(bag, caplog):
    path = bag({f"/{name}/odom": [odometry(1, (1,), frame="odom")] for name in "ab"})
    replayed(path, topics=["/{id}/odom"], start_poses=["b=5,0,0"])
    assert not caplog.text
    replayed(path, topics=["/{id}/odom"])
    assert "/a/odom, /b/odom share the frame 'odom'" in caplog.text


def test_positions_relative_to_a_vehicle_draw_a_warning(bag, caplog):
    replayed(bag({"/seen": [stamped_pose(1, (1,), frame="base_link")]}))
    assert "'base_link', which moves with a vehicle" in caplog.text
