"""Bags of other people's message types."""

import math

import numpy as np
import pytest
from pytest import approx
from rosbags import rosbag1
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ers_bridge.bags._types import known_types
from ers_bridge.core import SourceError
from ers_bridge.sources.formats import open_source
from ers_bridge.sources.poses._adapters import OBJECT_ARRAY_TYPE
from support.sources import (
    TF,
    fix,
    header,
    make,
    odometry,
    pose_at,
    replayed,
    stamped_pose,
    transforms,
    write_bag,
)

QUARTER = math.pi / 2


@pytest.fixture
def bag(tmp_path):
    return lambda topics, **options: write_bag(tmp_path / "bag", topics, **options)


def test_odometrys_twist_is_in_the_vehicles_frame(bag):
    path = bag({"/odom": [odometry(1, (1, 2, 3), QUARTER, speed=-4, rate=0.5)]})
    assert replayed(path) == [{"odom": approx((1, 2, 3, QUARTER, -4, 0.5))}]


def test_a_twist_that_is_never_filled_in_is_derived_but_a_stop_is_not(bag):
    speeds = {"slam": (0, 0, 0), "wheels": (3, 3, 0)}
    topics = {
        f"/{name}/odom": [odometry(1 + k, (2 * k,), speed=v) for k, v in enumerate(given)]
        for name, given in speeds.items()
    }
    steps = replayed(bag(topics), topics=["/{id}/odom"])
    assert [(s["slam"].speed_mps, s["wheels"].speed_mps) for s in steps] == [(2, 3), (2, 3), (2, 0)]


def test_speed_and_yaw_rate_are_derived_while_reversing_round_a_bend(bag):
    yaws = [3 + k / 20 for k in range(6)]
    arc = [(-20 * math.sin(yaw), 20 * math.cos(yaw)) for yaw in yaws]
    path = bag({"/pose": [stamped_pose(1 + k / 10, arc[k], yaws[k]) for k in range(6)]})
    assert [step["pose"][4:] for step in replayed(path)] == [approx((-10, 0.5), rel=1e-3)] * 6


def test_a_pose_with_no_orientation_points_the_way_it_goes(bag):
    kind, none = "geometry_msgs/msg/PoseWithCovarianceStamped", (0, 0, 0, 0)
    places = [(0, 0), (0, 0), (0, 2), (0.01, 2), (math.nan, 0), (0, 4)]
    messages = [
        make(kind, header(1 + k, "map") | pose_at("pose.pose", place, none))
        for k, place in enumerate(places)
    ]
    steps = replayed(bag({"/amcl": messages}))
    assert [step["amcl"].yaw for step in steps] == [QUARTER] * 5
    assert [step["amcl"].speed_mps for step in steps] == approx([0, 0, 2, 0.01, 1], rel=1e-3)


def test_a_topics_vehicle_lasts_from_its_first_sample_to_its_last(bag):
    times = {"r2": (1, 2, 3, 4), "r10": (2, 3)}
    path = bag({f"/{n}/odom": [odometry(t, (t,)) for t in when] for n, when in times.items()})
    steps = replayed(path, 0, 0.9, 1, 2, 2.1, 3, topics=["/{id}/odom"])
    assert [list(step) for step in steps] == [["r2"]] * 2 + [["r2", "r10"]] * 2 + [["r2"]] * 2


def test_fixes_become_metres_around_the_first(bag):
    fixes = [
        fix(1, 10, 10, status=-1),
        fix(2, 0, 0, 100),
        fix(3, math.nan, 0),
        fix(4, 0.001, 0, 102),
    ]
    path = bag({"/gps": fixes})
    assert [step["gps"] for step in replayed(path)] == [
        approx((0, 0, 0, QUARTER, 55.288, 0), abs=2e-3),
        approx((0, 110.576, 2, QUARTER, 55.288, 0), abs=2e-3),
    ]
    assert replayed(path, origin="0,-0.001,90")[0]["gps"][:3] == approx((111.321, 0, 10), abs=2e-3)


def test_a_first_fix_with_no_altitude_does_not_put_the_others_in_the_air(bag):
    path = bag({"/gps": [fix(1, 48, 11, math.nan), fix(2, 48, 11, 520), fix(3, 48, 11, 521)]})
    assert [step["gps"].z for step in replayed(path)] == approx([0, 0, 1], abs=1e-6)


def test_fixes_join_a_map_only_at_a_given_origin(bag):
    path = bag({"/gps": [fix(1, 0, 0)], "/odom": [odometry(1, (5,))]})
    with pytest.raises(SourceError, match=r"different frames.*--origin"):
        replayed(path, topics=["/gps", "/odom"])
    assert len(replayed(path, topics=["/gps", "/odom"], origin="0,0")[0]) == 2


@pytest.mark.parametrize("store", known_types(OBJECT_ARRAY_TYPE), ids=["jazzy", "foxy"])
@pytest.mark.parametrize("definitions", [True, False])
def test_an_object_array_says_who_is_there(bag, store, definitions):
    def objects(seconds, *ids):
        fields = pose_at("pose", (1, seconds), -QUARTER) | {"twist.linear.y": 3.0}
        fields |= {"shape.type": 1, "shape.dimensions": np.array([4.0, 2, 1]), "classification": 6}
        listed = [make("derived_object_msgs/msg/Object", fields | {"id": n}, store) for n in ids]
        return make(OBJECT_ARRAY_TYPE, header(seconds, "map") | {"objects": listed}, store)

    messages = [objects(1, 7, 8), objects(2, 8), objects(3)]
    path = bag({"/carla/objects": messages}, store=store, definitions=definitions)
    first, second, third = replayed(path)
    assert (list(first), list(second), third) == (["7", "8"], ["8"], {})
    assert second["8"] == approx((1, 2, 0, -QUARTER, -3, 0))
    snapshot = next(open_source(path).snapshots())
    assert (snapshot.types[0], snapshot.sizes[0].tolist()) == (b"car", [4, 2, 1])


def test_a_bag_of_ros_1(tmp_path):
    store = get_typestore(Stores.ROS1_NOETIC)
    store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))
    topics = {
        "/tf": transforms(5, ("/map", "/odom", (10, 0), 0), store=store),
        "odom": odometry(5, (1, 2), 0.5, frame="/odom", store=store),
    }
    with rosbag1.Writer(tmp_path / "old.bag") as writer:
        for topic, message in topics.items():
            connection = writer.add_connection(topic, message.__msgtype__, typestore=store)
            writer.write(connection, 10**9, store.serialize_ros1(message, message.__msgtype__))
    assert replayed(tmp_path / "old.bag") == [{"odom": approx((11, 2, 0, 0.5, 1, 0))}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, r"several sources.*/a/odom \(Odometry\).*--topic '/\{id\}/odom'"),
        ({"topics": ["/c/odom"]}, r"no such topic. It has /a/fix \(NavSatFix\), /a/odom"),
        ({"topics": ["/text"]}, "its type gives no vehicles"),
        ({"topics": ["/{id}/odom", "/{id}/fix"], "origin": "0,0"}, "both give the vehicle 'a'"),
        ({"topics": ["/a/odom", "/wall"]}, "different clocks"),
        ({"topics": ["/a/odom"], "offsets": ["b=1,0"]}, "'b', but no source has that name"),
        ({"topics": ["/a/odom"], "start_poses": ["0,0,90"]}, "in radians"),
        ({"topics": ["/a/odom"], "origin": "0,0"}, "no topic read has any"),
        ({"child_frames": ["car"]}, "needs TF"),
    ],
)
def test_what_cannot_be_chosen_is_named(bag, options, message):
    topics = {f"/{name}/odom": [odometry(1, (1,))] for name in "ab"}
    topics |= {"/a/fix": [fix(1, 0, 0)], "/text": [make("std_msgs/msg/String")]}
    with pytest.raises(SourceError, match=message):
        replayed(bag(topics | {"/wall": [odometry(1.7e9, (1,))]}), **options)
