"""The topics on which the bridge leads a lockstep."""

from __future__ import annotations

from collections.abc import Mapping

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from ers_bridge.msg import StepMark

from ...sources.live import Lockstep, PacketQueue, Slots
from .._conventions import (
    QUEUE_QOS,
    STEP_BEGIN,
    STEP_DONE,
    counts_of,
    from_stamp,
    step_mark,
    to_stamp,
)


def lead_lockstep(node: Node, slots: Slots, queue: PacketQueue) -> Lockstep:
    targets = node.create_publisher(Clock, slots.settings.step_topic or "/clock", 1)
    begins = node.create_publisher(StepMark, STEP_BEGIN, 1)

    def announce(target_ns: int, counts: Mapping[str, int] | None) -> None:
        targets.publish(Clock(clock=to_stamp(target_ns)))
        if counts is not None:
            begins.publish(step_mark(target_ns, node.get_fully_qualified_name(), counts))

    def on_done(mark: StepMark) -> None:
        lockstep.mark_done(mark.node, from_stamp(mark.stamp), counts_of(mark))

    lockstep = Lockstep(slots, queue, announce)
    node.create_subscription(StepMark, STEP_DONE, on_done, QUEUE_QOS)
    return lockstep
