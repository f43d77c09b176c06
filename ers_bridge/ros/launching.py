"""What the launch files share: the bridge's parameters as launch arguments."""

from __future__ import annotations

import difflib
import tempfile
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from launch import LaunchContext
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.logging import get_logger
from launch_ros.actions import Node

from ..core import NODE_SETTINGS, Setting
from ..sources.poses import ID

_ID_IN_YAML = "<id>"
# The node may finish its sessions for as long as it needs, until a second Ctrl-C.
_SECONDS_TO_FINISH = "86400"
_temporary_files: list[Any] = []  # deleted when the launch ends


def bridge_arguments(defaults: Mapping[str, Any]) -> list[DeclareLaunchArgument]:
    """An argument is empty unless it is given, so that it does not hide the parameter file."""
    arguments = [
        DeclareLaunchArgument(
            "params_file", default_value="", description="A YAML file of the node's parameters."
        )
    ]
    for one in NODE_SETTINGS:
        default = defaults.get(one.name, one.default)
        unset = f" If not given: {str(default).lower()}." if default not in ("", []) else ""
        arguments.append(
            DeclareLaunchArgument(one.name, default_value="", description=one.description + unset)
        )
    return arguments


def bridge_node(context: LaunchContext, defaults: Mapping[str, Any]) -> Node:
    """Return the node. Arguments win over the parameter file, and that over `defaults`."""
    texts = context.launch_configurations
    given = {one.name: _value(one, texts[one.name]) for one in NODE_SETTINGS if texts[one.name]}
    # Warn only of near misses: an unknown name may belong to a file that includes this one.
    for name in texts.keys() - (known := [one.name for one in NODE_SETTINGS]):
        if near := difflib.get_close_matches(name, known, 1, 0.75):
            get_logger().warning(f"there is no argument {name}; did you mean {near[0]}?")
    # As a file for all nodes, the defaults lose against a user's file however it names the node.
    files = (
        [_written(yaml.safe_dump({"/**": {"ros__parameters": dict(defaults)}}))] if defaults else []
    )
    if texts["params_file"]:
        files += _without(Path(texts["params_file"]).expanduser(), given)
    return Node(
        package="ers_bridge",
        executable="bridge_node",
        name="bridge_node",
        namespace="",
        parameters=[*files, given] if given else files,
        sigterm_timeout=_SECONDS_TO_FINISH,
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


def _without(params_file: Path, names: Collection[str]) -> list[Path]:
    """Copy a file without these parameters, unless none is left. ROS might let the file win."""

    def strip(node: Any, are_parameters: bool) -> None:
        if isinstance(node, yaml.MappingNode):
            node.value = [
                one for one in node.value if not (are_parameters and one[0].value in names)
            ]
            for key, value in node.value:
                strip(value, key.value == "ros__parameters")
            # ROS refuses a node with no parameters.
            node.value = [one for one in node.value if one[1].value or one[1].id != "mapping"]

    if not params_file.is_file():
        raise FileNotFoundError(f"params_file: there is no file {params_file}")
    with params_file.open("rb") as file:
        document = yaml.compose(file, yaml.SafeLoader)
    strip(document, False)
    return (
        [_written(yaml.serialize(document, allow_unicode=True))]
        if document and document.value
        else []
    )


def _written(text: str) -> Path:
    file = tempfile.NamedTemporaryFile(prefix="ers_bridge_", suffix=".yaml", buffering=0)  # noqa: SIM115
    file.write(text.encode())
    _temporary_files.append(file)
    return Path(file.name)


def _value(parameter: Setting, text: str) -> Any:
    kind = parameter.kind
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
