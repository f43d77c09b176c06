"""CPU of the whole bridge process for one step over real DDS, beside the plain design."""

from __future__ import annotations

import os
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import rclpy
from common import Reader, cpu_seconds, print_table, server, traffic

from ers_bridge.core import write_poses
from ers_bridge.msg import VehiclePoseArray
from ers_bridge.ros.demo import installed

ROUNDS = 3
WARM_UP, STEPS = 25, 40  # DDS announces a new process for its first seconds

_PLAIN = [sys.executable, str(Path(__file__).with_name("plain_bridge.py"))]
_NODE = [str(installed("lib/ers_bridge/bridge_node")), "--ros-args", "-p", "port:=0"]
_DESIGNS = {"plain": (_PLAIN, []), "base": (_NODE, []), "packed": (_NODE, ["packed"])}


def measure(node: Any, design: str, count: int) -> float:
    """Return the seconds of CPU from one step to the next, with all that happens between."""
    command, features = _DESIGNS[design]
    # A topic of its own, so that an earlier process does not count as the subscriber.
    topic = f"/run{time.time_ns()}/vehicle_poses"
    command = [*command, "--ros-args", "-r", f"/vehicle_poses:={topic}"]
    publisher = node.create_publisher(VehiclePoseArray, topic, 1)
    with server(command) as (process, port), closing(Reader(port, features)) as client:
        while not publisher.get_subscription_count():
            time.sleep(0.05)
        for number, snapshot in zip(range(WARM_UP + STEPS), traffic(count), strict=False):
            if number == WARM_UP:
                before = cpu_seconds(process.pid)
            started = time.monotonic()
            publisher.publish(write_poses(snapshot))
            time.sleep(0.04)
            _wait_until_idle(process.pid)
            # A step on an old snapshot is cheaper. It is asked again, and that is paid for.
            while b"%d" % snapshot.stamp_ns not in client.step(number)[0][:200]:
                time.sleep(0.05)
            time.sleep(max(0.0, started + 0.1 - time.monotonic()))
        used = cpu_seconds(process.pid) - before
    node.destroy_publisher(publisher)
    return used / STEPS


def _wait_until_idle(pid: int) -> None:
    """The plain design cannot keep 10 Hz at 10,000 vehicles, so it is given the time it needs."""
    stat = Path(f"/proc/{pid}/stat")
    while stat.read_text().rpartition(") ")[2].startswith("R"):
        time.sleep(0.005)


def _row(node: Any, count: int) -> list[str]:
    rounds = [{name: measure(node, name, count) for name in _DESIGNS} for _ in range(ROUNDS)]
    plain, *ours = (statistics.median(one[name] for one in rounds) * 1e3 for name in _DESIGNS)
    return [f"{count:,}", f"{plain:.1f} ms", *(f"{ms:.2f} ms, {plain / ms:.1f}x" for ms in ours)]


def main() -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_DOMAIN_ID"] = str(10 + os.getpid() % 90)
    rclpy.init()
    node = rclpy.create_node("benchmark")
    head = ["vehicles", "plain design", "base protocol", "`packed`"]
    print_table(head, (_row(node, count) for count in (1000, 10_000)))
    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
