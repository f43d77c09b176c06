"""The node on other people's topics."""

import math

import pytest
from pytest import approx

from support import sources
from support.parts import missing, require
from support.processes import wait_for
from support.simulator import Simulator
from support.sources import fix, odometry, serialized, stamped_pose, transforms
from support.wire import BaseClient

require("ros")

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.serialization import serialize_message
from sensor_msgs.msg import NavSatFix

from ers_bridge.bags._types import known_types
from support.peer import places, poses, stamp, step_until

KEPT = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def messages_of(package):
    try:
        return __import__(f"{package}.msg").msg
    except ImportError:
        missing(f"needs {package}")


def keep(ros, topic, kind, message):
    """Publish once, for whoever subscribes later."""
    publisher = ros.node.create_publisher(kind, topic, KEPT)
    publisher.publish(serialized(message))
    return publisher


def by_id(response):
    keys = ("x", "y", "z", "yaw", "speed_mps")
    return {one["id"]: tuple(one[key] for key in keys) for one in response["vehicles"]}


def test_three_robots_appear_in_omnetpp_with_only_the_pattern(ros, processes):
    simulator = Simulator(processes)
    bridge = processes.node(topics=["/{id}/odom"])
    for n in (1, 2, 3):
        keep(ros, f"/robot{n}/odom", Odometry, odometry(5, (10 * n, n), n / 4, speed=n))
    with BaseClient(bridge.port) as client:
        step_until(client, lambda response: len(response["vehicles"]) == 3)
    run = simulator.run(bridge.port, "--sim-time-limit=0.25s")
    assert run.scalar("modules") == 3
    assert {name: row.pose for name, row in run.steps["0.2"].items()} == {
        f"robot{n}": approx((10 * n, -n, 0, -n / 4, n)) for n in (1, 2, 3)
    }


def test_vehicles_come_with_their_topics_and_leave_with_their_publishers(ros, processes):
    bridge = processes.node(topics=["/{id}/odom", "/ego"], wait_for_data=True)
    ego = keep(ros, "/ego", PoseStamped, stamped_pose(5, (3,)))
    keep(ros, "/a/b/odom", Odometry, odometry(5, (9,)))
    first = keep(ros, "/a/odom", Odometry, odometry(5, (1,)))
    with BaseClient(bridge.port) as client:
        assert places(client.step(0)) == {"a": 1, "ego": 3}
        lossy = ros.publisher("/b/odom", Odometry, qos_profile_sensor_data)
        send = lambda: lossy.publish(serialized(odometry(5, (2,))))  # noqa: E731
        assert step_until(client, lambda r: r["spawned"], meanwhile=send)["spawned"] == ["b"]
        for name, publisher in (("a", first), ("ego", ego), ("b", lossy)):
            ros.node.destroy_publisher(publisher)
            assert step_until(client, lambda r: r["despawned"])["despawned"] == [name]
        keep(ros, "/ego", Odometry, odometry(6, (4,)))
        assert places(step_until(client, places)) == {"ego": 4}


def test_speed_is_derived_and_a_damaged_message_is_lived_with(ros, processes):
    bridge = processes.node(topics=["/vehicle_poses"])
    publisher = ros.publisher("/vehicle_poses", PoseStamped)
    with BaseClient(bridge.port) as client:
        for seconds, x in ((5, 10), (5.5, 9)):
            publisher.publish(serialized(stamped_pose(seconds, (x,))))
            response = step_until(client, lambda r: places(r) == {"vehicle_poses": x})  # noqa: B023
        assert by_id(response) == {"vehicle_poses": (9, 0, 0, 0, -2)}
        publisher.publish(serialized(stamped_pose(6, (8,)))[:32])
        step_until(client, lambda r: "a message is damaged" in bridge.output)
        assert places(client.step(0)) == {"vehicle_poses": 9}


def test_start_poses_and_offsets_and_their_warnings(ros, processes):
    bridge = processes.node(
        topics=["/{id}/odom"],
        start_poses=[f"a=100,50,{math.pi / 2}", "mistyped=0,0,0"],
        offsets=["/a/odom=2,0,1"],
    )
    for name in "abc":
        keep(ros, f"/{name}/odom", Odometry, odometry(5, (1,), frame="odom"))
    with BaseClient(bridge.port) as client:
        found = by_id(step_until(client, lambda r: len(r["vehicles"]) == 3))
    assert found["a"] == approx((100, 53, 1, math.pi / 2, 1))
    bridge.expect("/b/odom, /c/odom share the frame 'odom'.*start_poses")
    bridge.expect("'mistyped', but no source has that name")


def test_frames_with_no_transform_end_the_session(ros, processes):
    bridge = processes.node(topics=["/{id}/odom"], wait_for_data=True)
    for name in "ab":
        keep(ros, f"/{name}/odom", Odometry, odometry(5, (1,), frame=f"{name}/odom"))
    bridge.expect("different frames")
    with BaseClient(bridge.port) as client:
        error = client.step(0)
    assert "/a/odom is in 'a/odom', /b/odom is in 'b/odom'" in error["message"]


def test_fixes_become_metres(ros, processes):
    bridge = processes.node(topics=["/{id}/fix"], origin="0,0,0")
    keep(ros, "/lost/fix", NavSatFix, fix(5, 1, 1, status=-1))
    keep(ros, "/car/fix", NavSatFix, fix(5, 0, 0.001))
    bridge.expect("/lost/fix: a message has no fix")
    with BaseClient(bridge.port) as client:
        assert places(step_until(client, places)) == {"car": approx(111.3195, abs=1e-3)}


def test_tf_gives_vehicles_and_places_other_sources(ros, processes):
    kind = messages_of("tf2_msgs").TFMessage
    bridge = processes.node(topics=["/tf", "/rover/odom", "/vehicle_poses"], frame="map")
    # Each publisher of /tf_static keeps its own message.
    keep(ros, "/tf_static", kind, transforms(1, ("map", "odom", (100, 0), math.pi / 2)))
    keep(ros, "/tf_static", kind, transforms(1, ("bot/foot", "bot/base_link", (0, 0, 1), 0)))
    keep(ros, "/rover/odom", Odometry, odometry(5, (2,), frame="odom"))
    ros.publisher().publish(poses({"listed": 3}, 5, frame="odom"))
    moving = ros.publisher("/tf", kind)
    send = lambda: moving.publish(serialized(transforms(5, ("odom", "bot/foot", (1,), 0))))  # noqa: E731
    with BaseClient(bridge.port) as client:
        found = by_id(step_until(client, lambda r: len(r["vehicles"]) == 3, meanwhile=send))
        assert found == {
            "bot": approx((100, 1, 1, math.pi / 2, 0)),
            "rover/odom": approx((100, 2, 0, math.pi / 2, 1)),
            "listed": approx((100, 3, 0, math.pi / 2, 0)),
        }
        ros.node.destroy_publisher(moving)
        assert step_until(client, lambda r: r["despawned"])["despawned"] == ["bot"]


def test_a_tf_topic_with_no_vehicle_lists_its_frames(ros, processes):
    kind = messages_of("tf2_msgs").TFMessage
    bridge = processes.node(topics=["/tf"])
    ros.publisher("/tf", kind).publish(serialized(transforms(5, ("map", "chassis", (1,), 0))))
    bridge.expect("/tf: nothing arrives: no frame base_link .*child_frames of chassis")


def carla_objects():
    module = messages_of("derived_object_msgs")
    one = module.Object(id=7, classification=module.Object.CLASSIFICATION_TRUCK)
    one.shape.type, one.shape.dimensions = one.shape.BOX, [8.0, 2.5, 3.0]
    one.twist.linear.y = 4.0
    return module.ObjectArray(objects=[one]), one.pose, "7"


def autoware_objects():
    module = messages_of("autoware_perception_msgs")
    label = module.ObjectClassification
    one = module.TrackedObject()
    one.object_id.uuid[:] = range(16)
    one.classification = [
        label(label=label.CAR, probability=0.25),
        label(label=label.TRUCK, probability=0.75),
    ]
    size = one.shape.dimensions
    size.x, size.y, size.z = 8.0, 2.5, 3.0
    one.kinematics.orientation_availability = one.kinematics.AVAILABLE
    one.kinematics.twist_with_covariance.twist.linear.x = 4.0
    pose = one.kinematics.pose_with_covariance.pose
    return module.TrackedObjects(objects=[one]), pose, bytes(range(16)).hex()


@pytest.mark.parametrize("objects", [carla_objects, autoware_objects])
def test_the_real_object_lists_live_and_from_a_bag_without_definitions(ros, processes, objects):
    message, pose, name = objects()
    message.header.stamp, message.header.frame_id = stamp(5), "map"
    pose.position.x, pose.orientation.z, pose.orientation.w = 12.0, 0.5**0.5, 0.5**0.5
    kind = f"{type(message).__module__.split('.')[0]}/msg/{type(message).__name__}"
    store = known_types(kind)[0]
    ours = store.deserialize_cdr(serialize_message(message), kind)
    bag = sources.write_bag(
        processes.folder / "bag", {"/objects": [ours]}, store=store, definitions=False
    )
    bridges = [processes.node(topics=["/objects"]), processes.replay(bag)]
    ros.node.create_publisher(type(message), "/objects", KEPT).publish(message)
    for bridge in bridges:
        with BaseClient(bridge.port) as client:
            response = step_until(client, places)
        assert by_id(response) == {name: approx((12, 0, 0, math.pi / 2, 4))}
        (info,) = response["spawn_info"]
        assert [info[key] for key in ("type", "length", "width", "height")] == ["truck", 8, 2.5, 3]


def test_play_publishes_a_trace(ros, processes):
    (trace := processes.folder / "trace.csv").write_text("time,id,x,y\n0,007,1,0\n0.1,007,2,0\n")
    heard = ros.collect("/vehicle_poses", type(poses({})))
    processes.cli("play", trace)
    wait_for(lambda: len(heard) == 2)
    assert [(v.id, v.x, v.speed_mps) for one in heard for v in one.vehicles] == [
        ("007", 1, 10),
        ("007", 2, 10),
    ]


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"topics": ["/{name}/odom"]}, "only {id} may be in braces"),
        ({"child_frames": ["car"]}, "needs a TF topic"),
        ({"start_poses": ["a=1,2"]}, "x,y,yaw"),
        ({"origin": "200,0"}, "latitude,longitude"),
    ],
)
def test_a_bad_source_parameter_is_one_line(processes, parameters, reason):
    (line,) = processes.node(**parameters).finish(1).splitlines()
    assert reason in line
