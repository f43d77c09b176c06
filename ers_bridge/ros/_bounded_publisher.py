"""A publisher whose history has a limit in bytes. A QoS profile can only limit messages."""

from __future__ import annotations

import time
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile

from ..core import log

_MAX_HISTORY_BYTES = 64 << 20
_LEAST_DEPTH = 1000
_SECONDS_FOR_SUBSCRIBERS = 3


class BoundedPublisher:
    """Publishes serialized messages. A larger one makes it start again with a shorter history."""

    def __init__(self, node: Node, kind: Any, topic: str, qos: QoSProfile) -> None:
        self._node, self._kind, self._topic = node, kind, topic
        self._qos = qos
        self._publisher = node.create_publisher(kind, topic, qos)
        self._unacknowledged = 0
        self.topic_name: str = self._publisher.topic_name

    def publish(self, data: bytes) -> None:
        depth = self._qos.depth
        while len(data) * depth > _MAX_HISTORY_BYTES and depth > _LEAST_DEPTH:
            depth //= 10
        if depth != self._qos.depth:
            self._start_again(depth)
        elif 2 * self._unacknowledged > depth:
            self._wait_for_subscribers()  # or a burst would overwrite what they have yet to get
        self._publisher.publish(data)
        self._unacknowledged += 1

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)

    def _wait_for_subscribers(self) -> None:
        self._unacknowledged = 0
        if not self._publisher.wait_for_all_acked(Duration(seconds=_SECONDS_FOR_SUBSCRIBERS)):
            log.warning(
                "a subscriber of %s does not keep up, and may miss messages", self.topic_name
            )

    def _start_again(self, depth: int) -> None:
        self._qos = QoSProfile(depth=depth, durability=self._qos.durability)
        new = self._node.create_publisher(self._kind, self._topic, self._qos)
        deadline = time.monotonic() + _SECONDS_FOR_SUBSCRIBERS
        self._wait_for_subscribers()
        while new.get_subscription_count() < self._publisher.get_subscription_count():
            if time.monotonic() > deadline:
                break
            time.sleep(0.005)
        self.close()
        self._publisher = new
