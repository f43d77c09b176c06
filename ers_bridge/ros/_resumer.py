"""Resumes a paused `ros2 bag play` once the bridge says that it is ready."""

from __future__ import annotations

import threading

from rclpy.node import Node
from rosbag2_interfaces.srv import Resume
from std_msgs.msg import Empty

from ..core import log
from ._conventions import LATCHED_QOS, READY
from ._main import run_node


class Resumer(Node):
    def __init__(self) -> None:
        super().__init__("bag_resumer")
        self._answered = threading.Event()
        self._resume = self.create_client(Resume, "rosbag2_player/resume")
        self.create_subscription(Empty, READY, self._on_ready, LATCHED_QOS)
        log.info("the bag starts when a simulator asks for its first step")

    def _on_ready(self, message: Empty) -> None:
        self._ask()
        self.create_timer(1.0, self._ask)  # a request or its reply can be lost to discovery

    def _ask(self) -> None:
        if self._resume.service_is_ready():
            answer = self._resume.call_async(Resume.Request())
            answer.add_done_callback(lambda _: self._answered.set())

    def is_done(self) -> bool:
        return self._answered.wait(0.1)


if __name__ == "__main__":
    run_node(Resumer, "bag_resumer", work=Resumer.is_done)
