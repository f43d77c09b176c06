"""Declares a node's parameters from rows of settings, and refuses bad values with the reason."""

from __future__ import annotations

import difflib
import re
from collections.abc import Sequence
from dataclasses import replace

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.validate_topic_name import validate_topic_name

from ..core import SETTINGS, Setting, Settings, log
from ..sources.poses import ID

# ROS takes braces for a substitution of its own.
_ID_AS_NAME = "ers_vehicle_id"


class ConfiguredNode(Node):
    """Has the checked values of its parameters in `values`. They are read once, at the start."""

    def __init__(self, name: str, rows: Sequence[Setting]) -> None:
        # Declaring whatever was given is the one way to see it, and so to catch a misspelt name.
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        given = {name: found.value for name, found in self.get_parameters_by_prefix("").items()}
        self.given = frozenset(given)
        self.values = {row.name: row.checked(given.get(row.name)) for row in rows}
        for row in rows:
            if row.name != "use_sim_time":  # rclpy declares that one
                if row.name in given:
                    self.undeclare_parameter(row.name)
                value = [""] if self.values[row.name] == [] else self.values[row.name]
                self.declare_parameter(row.name, value, _descriptor(row), ignore_override=True)
        for unknown in sorted(
            given.keys() - {*self.values, "use_sim_time", "start_type_description_service"}
        ):
            near = difflib.get_close_matches(unknown, list(self.values), 1)
            hint = f"; did you mean {near[0]}?" if near else ""
            log.warning("there is no parameter %s, so it is ignored%s", unknown, hint)


def bridge_settings(node: ConfiguredNode) -> Settings:
    """Return the values with full topic names, if they fit together."""
    settings = Settings(**node.values)
    topics = list(dict.fromkeys(_resolved(node, topic) for topic in settings.topics))
    if not topics:
        raise SETTINGS["topics"].refusal("must name at least one topic")
    # A topic's type is not known yet, so its name has to tell: /tf or /tf_robot, not /platform.
    if settings.child_frames and not any(re.search("(?<![a-z])tf|tf(?![a-z])", t) for t in topics):
        raise SETTINGS["child_frames"].refusal("needs a TF topic in topics, such as /tf")
    for name in ("step_topic", "lockstep_nodes"):
        if node.values[name] and settings.time_mode != "lockstep":
            raise SETTINGS[name].refusal("needs time_mode lockstep")
    return replace(settings, topics=topics)


def _descriptor(row: Setting) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(description=row.description, read_only=True)
    if row.choices:
        descriptor.additional_constraints = f"one of {', '.join(row.choices)}"
    if row.limits and row.kind is int:
        low, high = row.limits
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    elif row.limits:
        low, high = map(float, row.limits)
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor


def _resolved(node: Node, topic: str) -> str:
    name = topic.replace(ID, _ID_AS_NAME)
    try:
        validate_topic_name(name)
        return str(node.resolve_topic_name(name)).replace(_ID_AS_NAME, ID)
    except (InvalidTopicNameException, RuntimeError) as error:
        reason = "only {id} may be in braces" if "{" in name else str(error).splitlines()[0]
        raise SETTINGS["topics"].refusal(f"has {topic!r}: {reason}") from None
