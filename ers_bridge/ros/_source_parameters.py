"""The parameters that say where the vehicles come from."""

from __future__ import annotations

from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.validate_topic_name import validate_topic_name

from ..sources.live import LiveFrames, RosClock, Slots
from ..sources.poses import ID
from ._parameters import Parameter

# ROS takes braces for a substitution of its own.
_ID_AS_NAME = "ers_vehicle_id"

_TOPICS = Parameter(
    "topics",
    ["/vehicle_poses"],
    "The topics to take vehicles from, or patterns such as /{id}/odom. Of a shared id, the first"
    " wins.",
)
_CHILD_FRAMES = Parameter(
    "child_frames",
    [],
    "The frames on a TF topic that are vehicles; if none, base_link and {id}/base_link.",
)
SOURCE_PARAMETERS = (
    _TOPICS,
    _CHILD_FRAMES,
    Parameter("frame", "", "The frame to bring all poses into; if empty, map or the top of TF."),
    Parameter(
        "origin", "", "Where the world's zero is, as 'lat,lon[,alt]'; if empty, the first fix."
    ),
    Parameter(
        "start_poses", [], "Where each source's zero is in the world, as 'NAME=x,y[,z],yaw'."
    ),
    Parameter(
        "offsets", [], "Metres from each source's reference point, as 'NAME=forward,left[,up]'."
    ),
    Parameter(
        "stale_timeout",
        0.0,
        "Seconds on the ROS clock after which a silent source's vehicles leave; 0 for never.",
        (0, 1e6),
    ),
    Parameter(
        "dead_reckoning",
        0.0,
        "The most seconds that a pose is carried from its stamp to the step's time; 0 for none.",
        (0, 60),
    ),
)


def make_slots(node: Node, settings: dict[str, Any], clock: RosClock) -> Slots:
    if not settings["topics"]:
        raise _TOPICS.refusal("must name at least one topic")
    topics = [_resolved(node, topic) for topic in settings["topics"]]
    if settings["child_frames"] and not any("tf" in topic for topic in topics):
        raise _CHILD_FRAMES.refusal("needs a TF topic in topics, such as /tf")
    return Slots(
        topics,
        clock,
        stale_timeout=settings["stale_timeout"],
        dead_reckoning=settings["dead_reckoning"],
        world=LiveFrames(
            frame=settings["frame"],
            child_frames=settings["child_frames"],
            origin=settings["origin"],
            start_poses=settings["start_poses"],
            offsets=settings["offsets"],
        ),
    )


def _resolved(node: Node, topic: str) -> str:
    name = topic.replace(ID, _ID_AS_NAME)
    try:
        validate_topic_name(name)
        return str(node.resolve_topic_name(name)).replace(_ID_AS_NAME, ID)
    except (InvalidTopicNameException, RuntimeError) as error:
        reason = "only {id} may be in braces" if "{" in name else str(error).splitlines()[0]
        raise _TOPICS.refusal(f"has {topic!r}: {reason}") from None
