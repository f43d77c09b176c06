"""Other people's messages and bags, written with rosbags, and what a replay makes of them."""

import math
import sqlite3
from contextlib import closing

import numpy as np
from rosbags import rosbag2
from rosbags.interfaces import Nodetype

from ers_bridge.bags import typestore
from ers_bridge.core import Pose, Settings
from ers_bridge.sources.formats import open_source

ODOMETRY = "nav_msgs/msg/Odometry"
TF = "tf2_msgs/msg/TFMessage"


def make(kind, fields=None, store=None):
    """Return a message of zeros, but for `fields`, which maps dotted paths to values."""
    store, fields = store or typestore(), fields or {}

    def value(name, node, detail):
        if name in fields:
            return fields[name]
        if node == Nodetype.NAME:
            paths = (path for path in fields if path.startswith(f"{name}."))
            return make(detail, {path[len(name) + 1 :]: fields[path] for path in paths}, store)
        if node == Nodetype.BASE:
            return "" if detail[0] == "string" else 0
        (inner, element), length = detail
        return np.zeros(length * (node == Nodetype.ARRAY), element[0]) if inner == 1 else []

    return store.types[kind](*(value(name, *node) for name, node in store.fielddefs[kind][1]))


def header(seconds, frame):
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return {"header.stamp.sec": sec, "header.stamp.nanosec": nanosec, "header.frame_id": frame}


def parts(path, values):
    return {f"{path}.{axis}": value for axis, value in zip("xyzw", values, strict=False)}


def turn(yaw):
    return 0, 0, math.sin(yaw / 2), math.cos(yaw / 2)


def pose_at(path, place, yaw):
    """`yaw` may be a whole quaternion."""
    rotation = yaw if isinstance(yaw, tuple) else turn(yaw)
    return parts(f"{path}.position", place) | parts(f"{path}.orientation", rotation)


def odometry(seconds, place, yaw=0.0, speed=1.0, rate=0.0, frame="map", store=None):
    twist = {"twist.twist.linear.x": speed, "twist.twist.angular.z": rate}
    return make(ODOMETRY, header(seconds, frame) | pose_at("pose.pose", place, yaw) | twist, store)


def stamped_pose(seconds, place, yaw=0.0, frame="map"):
    fields = header(seconds, frame) | pose_at("pose", place, yaw)
    return make("geometry_msgs/msg/PoseStamped", fields)


def fix(seconds, latitude, longitude, altitude=0.0, status=0):
    place = {"latitude": latitude, "longitude": longitude, "altitude": altitude}
    fields = header(seconds, "antenna") | place | {"status.status": status}
    return make("sensor_msgs/msg/NavSatFix", fields)


def transforms(seconds, *links, store=None):
    """Each link is a parent, a child, a place and a yaw or a quaternion."""
    listed = [
        header(seconds, parent)
        | {"child_frame_id": child}
        | parts("transform.translation", place)
        | parts("transform.rotation", yaw if isinstance(yaw, tuple) else turn(yaw))
        for parent, child, place, yaw in links
    ]
    made = [make("geometry_msgs/msg/TransformStamped", one, store) for one in listed]
    return make(TF, {"transforms": made}, store)


def serialized(message, store=None):
    return bytes((store or typestore()).serialize_cdr(message, message.__msgtype__))


def write_bag(path, topics, *, store=None, record=None, definitions=True):
    """`topics` maps names to messages. `record` gives their record times, in seconds."""
    store = store or typestore()
    with rosbag2.Writer(path, version=8) as writer:
        for topic, messages in topics.items():
            kind = messages[0].__msgtype__
            connection = writer.add_connection(topic, kind, typestore=store)
            for number, message in enumerate(messages):
                seconds = record[number] if record else 1.7e9 + number
                writer.write(connection, round(seconds * 1e9), serialized(message, store))
    if not definitions:
        with closing(sqlite3.connect(next(path.glob("*.db3")), isolation_level=None)) as database:
            database.execute("DELETE FROM message_definitions")
    return path


def by_id(snapshot):
    pairs = zip(snapshot.ids.tolist(), snapshot.poses.tolist(), strict=True)
    return {name.decode(): Pose(*pose) for name, pose in pairs}


def replayed(path, *times, **options):
    """Return the poses by id at each of the times, or if none is given, at each stamp."""
    source = open_source(path, Settings(**options))
    if not times:
        return [by_id(snapshot) for snapshot in source.snapshots()]
    feed = source.feed(False)
    return [by_id(feed.step(round(time * 1e9), print).snapshot) for time in times]


def findings(path, **options):
    """Return how often each rule acted on a source."""
    found = open_source(path, Settings(**options)).contents.findings()
    return {one.rule: one.cases for one in found}
