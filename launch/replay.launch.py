"""`ros2 bag play --clock`, and a bridge that follows it. The launch ends when the bag does."""

import sys
from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, TimerAction

from ers_bridge.core import load_yaml
from ers_bridge.ros.launching import bridge_arguments, bridge_node, ending

# The paused player tells the bag's first time on /clock, which is then simulated time 0.
_DEFAULTS = {"time_mode": "follow", "use_sim_time": True}
_CLOCK_HZ = 100
_SECONDS_FOR_LAST_STEPS = 2.0


def generate_launch_description() -> LaunchDescription:
    flag = {"default_value": "false", "choices": ["true", "false"]}
    arguments = [
        DeclareLaunchArgument("bag", description="The bag to play."),
        DeclareLaunchArgument("rate", default_value="1.0", description="A multiple of real time."),
        DeclareLaunchArgument("loop", description="Start again at the end.", **flag),
        DeclareLaunchArgument(
            "paused", description="Wait for /rosbag2_player/resume, not for a simulator.", **flag
        ),
    ]
    start = OpaqueFunction(function=_start)
    return LaunchDescription([*arguments, *bridge_arguments(_DEFAULTS), start])


def _start(context: LaunchContext) -> list[Any]:
    given = context.launch_configurations
    # Started paused, it loses no message to discovery. With --delay, /clock would jump back.
    command = ["ros2", "bag", "play", given["bag"], "--start-paused", "--rate", given["rate"]]
    command += ["--clock", str(_CLOCK_HZ), "--disable-keyboard-controls"]
    command += ["--loop"] if given["loop"] == "true" else []
    command += _topics_but_the_clock(Path(given["bag"]))

    def on_exit(event: Any, context: LaunchContext) -> list[Any]:
        last = ending("ros2 bag play")(event, context)
        return [TimerAction(period=_SECONDS_FOR_LAST_STEPS, actions=last)] if last else []

    actions = [
        bridge_node(context, _DEFAULTS),
        ExecuteProcess(cmd=command, name="player", output="screen", on_exit=on_exit),
    ]
    if given["paused"] == "false":
        resume = [sys.executable, "-m", "ers_bridge.ros._resumer"]
        actions.append(ExecuteProcess(cmd=resume, name="resumer", output="screen"))
    return actions


def _topics_but_the_clock(bag: Path) -> list[str]:
    """Humble's player would publish a recorded /clock beside its own, and cannot exclude one."""
    metadata = bag / "metadata.yaml"
    if not metadata.is_file():
        return []
    info = load_yaml(metadata.read_bytes())["rosbag2_bagfile_information"]
    names = {topic["topic_metadata"]["name"] for topic in info["topics_with_message_count"]}
    return ["--topics", *sorted(names - {"/clock"})] if names > {"/clock"} else []
