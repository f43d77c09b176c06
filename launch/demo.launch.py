"""Toy traffic, the bridge and a simulator. The launch ends when the simulator does."""

from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, LogInfo, OpaqueFunction
from launch_ros.actions import Node

from ers_bridge.ros import demo
from ers_bridge.ros.launching import ending


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument("vehicles", default_value="10", description="How many drive."),
        DeclareLaunchArgument("seed", default_value="0", description="Seeds their routes."),
        DeclareLaunchArgument("duration", default_value="8", description="Seconds to simulate."),
        DeclareLaunchArgument("port", default_value="0", description="0 picks a free one."),
        DeclareLaunchArgument(
            "simulator",
            default_value="auto",
            choices=["auto", "omnetpp", "probe"],
            description="auto takes OMNeT++ if the package was built with it.",
        ),
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_start)])


def _start(context: LaunchContext) -> list[Any]:
    given = context.launch_configurations
    port, duration = int(given["port"]) or demo.free_port(), float(given["duration"])
    actions = []
    if given["simulator"] != "probe" and demo.has_omnetpp():
        name, command = "omnetpp", demo.omnetpp_command("plain", "RealTime", port, duration)
    elif given["simulator"] == "omnetpp":
        raise RuntimeError("the package was built without OMNeT++; see docs/install.md")
    else:
        name, command = "probe", demo.probe_command(port, duration)
        if given["simulator"] == "auto":
            actions.append(LogInfo(msg=demo.NO_OMNETPP))

    for executable, parameters in (
        ("toy_publisher", {"vehicles": int(given["vehicles"]), "seed": int(given["seed"])}),
        ("bridge_node", {"port": port, "wait_for_data": True}),
    ):
        actions.append(
            Node(
                package="ers_bridge",
                executable=executable,
                parameters=[parameters],
                output="screen",
                on_exit=ending(executable),
            )
        )
    return [*actions, ExecuteProcess(cmd=command, name=name, output="screen", on_exit=ending(name))]
