"""The wall-clock time from one node's publish to another's callback, through the relay."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import Int64

from ers_bridge.msg import VehiclePose, VehiclePoseArray
from ers_bridge.ros import demo

_VEHICLES, _WARM_UP, _SAMPLES = 20, 30, 200
_PERIOD_S = 0.047  # no divisor of the timestep, so the messages fall on all its phases


def delays_ms(commands: Sequence[list[str]], out: str = "/car0/out") -> list[float]:
    node, found = rclpy.create_node("relay_delay"), list[float]()
    cars = [VehiclePose(id=f"car{n}", x=5.0 * n) for n in range(_VEHICLES)]
    poses = node.create_publisher(VehiclePoseArray, "/vehicle_poses", 1)
    node.create_timer(0.1, lambda: poses.publish(VehiclePoseArray(vehicles=cars)))
    sender = node.create_publisher(Int64, out, 100)
    node.create_timer(_PERIOD_S, lambda: sender.publish(Int64(data=time.monotonic_ns())))
    node.create_subscription(
        Int64, "/car1/in", lambda one: found.append((time.monotonic_ns() - one.data) / 1e6), 100
    )
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        for command in commands:
            process = subprocess.Popen(
                command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            stack.callback(process.wait)
            stack.callback(process.terminate)
        deadline = time.monotonic() + 300
        while len(found) < _WARM_UP + _SAMPLES:
            if time.monotonic() > deadline:
                raise RuntimeError(f"only {len(found)} messages have arrived")
            executor.spin_once(1)
    node.destroy_node()
    return found[_WARM_UP:]


def bridge(*parameters: str) -> list[str]:
    words = (
        word for one in ("relays:='/{id}/out -> /{id}/in'", *parameters) for word in ("-p", one)
    )
    return [str(demo.installed("lib/ers_bridge/bridge_node")), "--ros-args", *words]


def main() -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.setdefault("ROS_DOMAIN_ID", str(10 + os.getpid() % 90))
    rclpy.init()
    port = demo.free_port()
    stepped = demo.omnetpp_command("plain", "RealTimeRadio", port, 600)
    stepped.append("--*.manager.exact=false")
    cases = {
        "DDS alone, within one node": delays_ms([], "/car1/in"),
        "`radio:=80211p`": delays_ms([bridge("port:=0", "radio:=80211p")]),
        "`radio:=veins`": delays_ms([bridge("port:=0", "radio:=veins")]),
        "step timing, on the simple medium": delays_ms([bridge(f"port:={port}"), stepped]),
    }
    print("| way | median | 95th percentile |\n| --- | ---: | ---: |")
    for name, delays in cases.items():
        print(f"| {name} | {np.median(delays):.1f} ms | {np.quantile(delays, 0.95):.1f} ms |")
    rclpy.shutdown()


if __name__ == "__main__":
    main()
