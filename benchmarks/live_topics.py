"""What the node takes for vehicles that each publish Odometry on a topic of their own, at 10 Hz."""

from __future__ import annotations

import statistics
import struct
import sys
import time
from contextlib import closing

import orjson
import rclpy
from common import STEP_NS, Reader, cpu_seconds, odometry, print_table, server
from nav_msgs.msg import Odometry
from rclpy.node import Node

from ers_bridge.ros.demo import installed

_NODE = [str(installed("lib/ers_bridge/bridge_node")), "--ros-args", "-p", "port:=0"]
_STEPS = 100


def row(count: int) -> list[str]:
    node = Node("cars")
    publishers = [node.create_publisher(Odometry, f"/v{n}/odom", 1) for n in range(count)]
    template = [odometry(0, 0, n) for n in range(count)]
    command = [*_NODE, "-p", "topics:=['/{id}/odom']"]
    with server(command) as (bridge, port), closing(Reader(port, [])) as client:
        waits: list[float] = []
        fresh: list[float] = []
        step, start = 0, 0.0
        while len(waits) < _STEPS:
            due = time.monotonic() + STEP_NS / 1e9
            stamp_ns = time.time_ns()
            for publisher, data in zip(publishers, template, strict=True):
                publisher.publish(_moved(data, stamp_ns, step))
            time.sleep(max(0.0, due - time.monotonic()))
            asked = time.monotonic()
            frame = client.step(step)[0]
            wait = time.monotonic() - asked
            vehicles = orjson.loads(frame)["vehicles"]
            if len(vehicles) < count or step < 30:
                waits, fresh, start = [], [], cpu_seconds(bridge.pid)
            else:
                waits.append(wait)
                fresh.append(sum(one["x"] == step for one in vehicles) / count)
            step += 1
        cpu = (cpu_seconds(bridge.pid) - start) / _STEPS
    node.destroy_node()
    return [
        f"{count:,}",
        f"{1000 * statistics.median(waits):.0f} ms",
        f"{1000 * cpu:.0f} ms",
        f"{statistics.mean(fresh):.1%}",
    ]


def _moved(data: bytes, stamp_ns: int, x: float) -> bytes:
    """Replace the stamp and x, which is quicker than serializing a message."""
    stamp = struct.pack("<iI", *divmod(stamp_ns, 10**9))
    return data[:4] + stamp + data[12:28] + struct.pack("<d", x) + data[36:]


if __name__ == "__main__":
    rclpy.init()
    print_table(
        ["topics", "a step's latency", "the node's CPU for a step", "poses that were the newest"],
        map(row, map(int, sys.argv[1:] or (100, 300, 1000))),
    )
