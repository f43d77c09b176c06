"""What the launch files share: the bridge's parameters as launch arguments."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from launch import LaunchContext
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.logging import get_logger
from launch_ros.actions import Node

from ..sources.poses import ID
from ._bridge_parameters import BRIDGE_PARAMETERS
from ._parameters import Parameter

_ID_IN_YAML = "<id>"
_PARAMETERS = (
    *BRIDGE_PARAMETERS,
    Parameter("use_sim_time", False, "Take the ROS clock from /clock."),
)


def bridge_arguments(defaults: Mapping[str, Any]) -> list[DeclareLaunchArgument]:
    """An argument is empty unless it is given, so that it does not hide the parameter file."""
    arguments = [
        DeclareLaunchArgument(
            "params_file", default_value="", description="A YAML file of the node's parameters."
        )
    ]
    for one in _PARAMETERS:
        default = defaults.get(one.name, one.default)
        choices = f" One of {', '.join(one.choices)}." if one.choices else ""
        unset = f" If not given: {str(default).lower()}." if default not in ("", []) else ""
        arguments.append(
            DeclareLaunchArgument(
                one.name, default_value="", description=one.description + choices + unset
            )
        )
    return arguments


def bridge_node(context: LaunchContext, defaults: Mapping[str, Any]) -> Node:
    """Return the node. Arguments win over the parameter file, and that over `defaults`."""
    texts = context.launch_configurations
    given = {one.name: _value(one, texts[one.name]) for one in _PARAMETERS if texts[one.name]}
    # Other names may be those of a launch file that includes this one.
    for name in texts.keys() - (known := [one.name for one in _PARAMETERS]):
        if near := difflib.get_close_matches(name, known, 1, 0.75):
            get_logger().warning(f"there is no argument {name}; did you mean {near[0]}?")
    files = [Path(texts["params_file"]).expanduser()] if texts["params_file"] else []
    if files and not files[0].is_file():
        raise FileNotFoundError(f"params_file: there is no file {files[0]}")
    return Node(
        package="ers_bridge",
        executable="bridge_node",
        name="bridge_node",
        namespace="",
        parameters=[source for source in (dict(defaults), *files, given) if source],
        output="screen",
        on_exit=ending("the bridge"),
    )


def ending(what: str) -> Callable[[Any, LaunchContext], list[Shutdown]]:
    """Return an on_exit that ends the launch, and with an error if the process failed."""

    def on_exit(event: Any, context: LaunchContext) -> list[Shutdown]:
        if context.is_shutdown:
            return []
        if event.returncode:
            raise RuntimeError(f"{what} failed; its message is above")
        return [Shutdown(reason=f"{what} has ended")]

    return on_exit


def _value(parameter: Parameter, text: str) -> Any:
    kind = type(parameter.default)
    value: Any = text
    # What cannot be read stays text, which checked() refuses with the reason.
    with suppress(ValueError, yaml.YAMLError):
        if kind is list and text.startswith("["):
            value = None
            # The braces of /{id}/odom mean something else in YAML. BaseLoader keeps 007 text.
            words = yaml.load(text.replace(ID, _ID_IN_YAML), yaml.BaseLoader)
            value = [str(word).replace(_ID_IN_YAML, ID) for word in words]
        elif kind in (int, bool):
            value = yaml.safe_load(text)
    if value is None:
        raise parameter.refusal(f"cannot be read: {text!r}")
    checked = parameter.checked(value)
    return [""] if checked == [] else checked
