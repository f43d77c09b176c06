"""Publishes receptions with a history that is limited in bytes. A QoS can only limit messages."""

from __future__ import annotations

import time

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile

from ers_bridge.msg import Reception

from ._conventions import RECEPTIONS, RECEPTIONS_QOS

_MAX_HISTORY_BYTES = 64 << 20
_DEPTHS = (RECEPTIONS_QOS.depth, 10_000, 1000)
# DDS gets this long to deliver half a history. It acknowledges the last message only with its
# next heartbeat, up to 3 s later, so to wait for that would stall the run.
_SECONDS_FOR_A_BURST = 0.25


class ReceptionPublisher:
    """A larger message makes it move on to a publisher with a shorter history.

    They all exist from the start, so that no message has to wait for discovery.
    """

    def __init__(self, node: Node) -> None:
        durability = RECEPTIONS_QOS.durability
        self._publishers = [
            node.create_publisher(
                Reception, RECEPTIONS, QoSProfile(depth=depth, durability=durability)
            )
            for depth in _DEPTHS
        ]
        self.topic_name: str = self._publishers[0].topic_name
        self._index = 0
        self._burst_count, self._burst_start = 0, 0.0

    def publish(self, data: bytes) -> None:
        while self._index + 1 < len(_DEPTHS) and (
            len(data) * _DEPTHS[self._index] > _MAX_HISTORY_BYTES
        ):
            self._index += 1
        publisher = self._publishers[self._index]
        if 2 * self._burst_count >= _DEPTHS[self._index]:
            if (left := self._burst_start + _SECONDS_FOR_A_BURST - time.monotonic()) > 0:
                publisher.wait_for_all_acked(Duration(seconds=left))
            self._burst_count, self._burst_start = 0, time.monotonic()
        publisher.publish(data)
        self._burst_count += 1
