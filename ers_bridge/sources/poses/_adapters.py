"""One adapter for each message type. They take the objects of rclpy and of rosbags alike."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ._geometry import AHEAD, NO_TURN, ZERO, Vector, is_finite, quaternion, rotated, vector
from ._tf import frame_name

OBJECT_ARRAY_TYPE = "derived_object_msgs/msg/ObjectArray"
TRACKED_OBJECTS_TYPE = "autoware_perception_msgs/msg/TrackedObjects"
OLD_TRACKED_OBJECTS_TYPE = "autoware_auto_perception_msgs/msg/TrackedObjects"

_NO_FIX = -1
# The names of object classes, in the order of the numbers that each message type gives them.
_OBJECTS = "pedestrian bicycle car truck motorcycle vehicle barrier sign"
_OBJECT_CLASSES = dict(enumerate(_OBJECTS.split(), 4))
_AUTOWARE = (
    "car truck bus trailer motorcycle bicycle pedestrian animal hazard over_drivable under_drivable"
)
_AUTOWARE_CLASSES = dict(enumerate(_AUTOWARE.split(), 1))


class ObjectState(NamedTuple):
    """A vehicle in its message's frame. What the message does not tell is None."""

    position: Vector
    forward: Vector | None = None
    # Along `forward` and across it: if the twist is in the child's frame, then if in the header's.
    velocity: tuple[float, float, float, float] | None = None
    spin: Vector | None = None
    id: str = ""
    type: str = ""
    size: Vector = ZERO


class Observation(NamedTuple):
    frame: str
    bodies: list[ObjectState]
    has_twist: bool = False  # some velocity is not zero, so the publisher does fill them in


class Adapter(NamedTuple):
    read: Callable[[Any], Observation]
    single: bool = True  # one vehicle a topic
    geodetic: bool = False  # positions are latitude, longitude and altitude
    twist_frame: str = "child"


def frame_itself(frame: str) -> Observation:
    """Return the vehicle that a TF frame stands for."""
    return Observation(frame, [ObjectState(ZERO, AHEAD)])


def _body(pose: Any, twist: Any = None, *, twist_turns: bool = True) -> ObjectState:
    """With `twist_turns` the twist is in the vehicle's frame, and otherwise in the header's."""
    position, turn = vector(pose.position), quaternion(pose.orientation)
    if turn is None:
        return ObjectState(position)
    forward = rotated(turn, AHEAD)
    if twist is None:
        return ObjectState(position, forward)
    (x, y, z), spin = vector(twist.linear), vector(twist.angular)
    spin = rotated(turn, spin) if twist_turns else spin
    along = sum(a * b for a, b in zip((x, y, z), forward, strict=True))
    velocity = x, y, along, y * forward[0] - x * forward[1]
    return ObjectState(
        position,
        forward,
        velocity if math.isfinite(x if twist_turns else along) else None,
        spin if is_finite(spin) else None,
    )


def _observation(header: Any, bodies: list[ObjectState]) -> Observation:
    has_twist = any(any((body.velocity or ())[:2]) or any(body.spin or ()) for body in bodies)
    return Observation(frame_name(header.frame_id), bodies, has_twist)


def _odometry(message: Any) -> Observation:
    return _observation(message.header, [_body(message.pose.pose, message.twist.twist)])


def _pose(message: Any) -> Observation:
    return _observation(message.header, [_body(message.pose)])


def _pose_with_covariance(message: Any) -> Observation:
    return _observation(message.header, [_body(message.pose.pose)])


def _fix(message: Any) -> Observation:
    """The header's frame is the antenna's, and says nothing about the position."""
    latitude, longitude = message.latitude, message.longitude
    if message.status.status == _NO_FIX or not math.isfinite(latitude + longitude):
        return Observation("", [])
    return Observation("", [ObjectState((latitude, longitude, message.altitude))])


def _object_array(message: Any) -> Observation:
    """CARLA's bridge gives each twist in the header's frame."""
    bodies = [
        _body(item.pose, item.twist, twist_turns=False)._replace(
            id=str(item.id),
            type=_OBJECT_CLASSES.get(item.classification, ""),
            size=_primitive_size(item.shape.type, list(map(float, item.shape.dimensions))),
        )
        for item in message.objects
    ]
    framed = message if message.header.frame_id or not bodies else message.objects[0]
    return _observation(framed.header, bodies)


def _primitive_size(kind: int, sides: list[float]) -> Vector:
    match kind, sides:
        case 1, [length, width, height]:  # a box
            return length, width, height
        case 2, [radius, *_]:  # a sphere
            return 2 * radius, 2 * radius, 2 * radius
        case 3 | 4, [height, radius, *_]:  # a cylinder or a cone
            return 2 * radius, 2 * radius, height
    return ZERO


def _tracked_objects(message: Any) -> Observation:
    """Autoware gives each twist in the object's own frame."""
    bodies = []
    for tracked in message.objects:
        state = tracked.kinematics
        pose = state.pose_with_covariance.pose
        if state.orientation_availability == 0 and quaternion(pose.orientation) == NO_TURN:
            body = ObjectState(vector(pose.position))
        else:
            body = _body(pose, state.twist_with_covariance.twist)
        likeliest = max(tracked.classification, key=lambda entry: entry.probability, default=None)
        kind = _AUTOWARE_CLASSES.get(likeliest.label, "") if likeliest else ""
        name = bytes(tracked.object_id.uuid).hex()
        bodies.append(body._replace(id=name, type=kind, size=vector(tracked.shape.dimensions)))
    return _observation(message.header, bodies)


ADAPTERS = {
    "nav_msgs/msg/Odometry": Adapter(_odometry),
    "geometry_msgs/msg/PoseStamped": Adapter(_pose),
    "geometry_msgs/msg/PoseWithCovarianceStamped": Adapter(_pose_with_covariance),
    "sensor_msgs/msg/NavSatFix": Adapter(_fix, geodetic=True),
    OBJECT_ARRAY_TYPE: Adapter(_object_array, single=False, twist_frame="world"),
    TRACKED_OBJECTS_TYPE: Adapter(_tracked_objects, single=False),
    OLD_TRACKED_OBJECTS_TYPE: Adapter(_tracked_objects, single=False),
}
