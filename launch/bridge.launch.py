"""The bridge node alone. Each of its parameters is an argument."""

from launch import LaunchDescription
from launch.actions import OpaqueFunction

from ers_bridge.ros.launching import bridge_arguments, bridge_node


def generate_launch_description() -> LaunchDescription:
    start = OpaqueFunction(function=lambda context: [bridge_node(context, {})])
    return LaunchDescription([*bridge_arguments({}), start])
