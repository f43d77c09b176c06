"""Publishes a source as VehiclePoseArray, paced by the wall clock."""

from __future__ import annotations

import os
import time
from typing import Any

import rclpy
from rclpy.duration import Duration
from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock

from ers_bridge.msg import VehiclePoseArray

from ..core import SourceError, log, write_poses
from ..sources.timeline import Source
from ._conventions import to_stamp

_SECONDS_BETWEEN_CLOCKS = 0.01
# A subscriber is matched a moment after the publisher sees it, so wait before publishing.
_SECONDS_TO_SETTLE = 0.3
_SECONDS_FOR_ACKNOWLEDGEMENT = 10
_PAUSE_BETWEEN_LOOPS_NS = 100_000_000


def publish(source: Source, topic: str, *, rate: float, loop: bool, clock: bool) -> None:
    """Wait for a subscriber, publish every snapshot, and wait until they have arrived."""
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node(f"ers_player_{os.getpid()}", start_parameter_services=False)
    try:
        reliable = QoSProfile(depth=100, reliability=ReliabilityPolicy.RELIABLE)
        try:
            poses = node.create_publisher(VehiclePoseArray, topic, reliable)
        except InvalidTopicNameException as error:
            raise SourceError(f"--output-topic: {error}") from None
        clocks = node.create_publisher(Clock, "/clock", reliable) if clock else None
        log.info("waiting for a subscriber on %s", poses.topic_name)
        while not poses.get_subscription_count():
            time.sleep(0.02)
        time.sleep(_SECONDS_TO_SETTLE)
        log.info("playing %g s on %s", source.duration_ns / 1e9, poses.topic_name)
        count = _play_once(source, poses, clocks, rate)
        while loop:
            time.sleep(_PAUSE_BETWEEN_LOOPS_NS / 1e9 / rate)
            _play_once(source, poses, clocks, rate)
        patience = Duration(seconds=_SECONDS_FOR_ACKNOWLEDGEMENT)
        if not all(outlet.wait_for_all_acked(patience) for outlet in (poses, clocks) if outlet):
            log.warning("a subscriber has not acknowledged the last messages")
        log.info("published %d messages", count)
    finally:
        node.destroy_node()
        rclpy.shutdown()


def _play_once(source: Source, poses: Any, clocks: Any, rate: float) -> int:
    """The clock never passes a snapshot that is not yet published, however late that is."""

    def tell_time(stamp_ns: int) -> None:
        if clocks:
            clocks.publish(Clock(clock=to_stamp(stamp_ns)))

    started, count = None, 0
    for snapshot in source.snapshots():
        data = write_poses(snapshot)
        started = started or time.monotonic()
        while (
            now_ns := source.start_ns + round((time.monotonic() - started) * rate * 1e9)
        ) < snapshot.stamp_ns:
            tell_time(now_ns)
            time.sleep(min((snapshot.stamp_ns - now_ns) / 1e9 / rate, _SECONDS_BETWEEN_CLOCKS))
        poses.publish(data)
        tell_time(snapshot.stamp_ns)
        count += 1
    return count
