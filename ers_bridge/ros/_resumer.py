"""Resumes a paused `ros2 bag play` once a simulator waits at the bridge."""

from __future__ import annotations

import threading

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rosbag2_interfaces.srv import Resume
from rosgraph_msgs.msg import Clock

from ..core import log
from ._main import run_node

# The bridge reports once a second, which leaves it and the player time to match their topics.
_REPORTS_TO_WAIT = 2


class Resumer(Node):
    def __init__(self) -> None:
        super().__init__("bag_resumer")
        self._answered = threading.Event()
        self._reports = 0
        self._starts_at_zero = False
        self._resume = self.create_client(Resume, "rosbag2_player/resume")
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_report, 10)
        self.create_subscription(Clock, "/clock", self._on_clock, qos_profile_sensor_data)
        log.info("the bag starts when a simulator has connected")

    def _on_clock(self, message: Clock) -> None:
        self._starts_at_zero |= message.clock == Time()

    def _on_report(self, report: DiagnosticArray) -> None:
        # Its stamps are zero until the bridge hears the player, and discovery can take seconds.
        if report.header.stamp == Time() and not self._starts_at_zero:
            return
        names = [status.name for status in report.status]
        if self._resume.service_is_ready() and any("bridge_node: client " in one for one in names):
            self._reports += 1
            # A reply can be lost to discovery, so it asks until it has one.
            if self._reports >= _REPORTS_TO_WAIT:
                answer = self._resume.call_async(Resume.Request())
                answer.add_done_callback(lambda _: self._answered.set())

    def is_done(self) -> bool:
        return self._answered.wait(0.1)


if __name__ == "__main__":
    run_node(Resumer, "bag_resumer", work=Resumer.is_done)
