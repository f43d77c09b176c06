"""Lets the bridge step a simulator that owns /clock."""

from __future__ import annotations

from collections.abc import Callable

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from ...ers import nanoseconds
from .._conventions import CLOCK_QOS, STEP_TARGET, from_stamp

_IDLE_TICKS_TOLERATED = 1000


class LockstepDriver:
    """Calls `tick` until the simulator has reached the time that the bridge asks for.

    `tick` advances the simulator once, so that it publishes its vehicles, and returns their stamp
    in nanoseconds. `topic` is the bridge's `step_topic`. Spin the node to run the driver.
    """

    def __init__(self, node: Node, tick: Callable[[], int], *, topic: str = STEP_TARGET) -> None:
        self._tick = tick
        self._time_ns = -1
        self._overtaken_ns: int | None = None
        node.create_subscription(Clock, topic, self._on_target, CLOCK_QOS)

    def _on_target(self, message: Clock) -> None:
        target_ns = from_stamp(message.clock)
        if target_ns == self._overtaken_ns:
            return
        self._overtaken_ns = None
        if target_ns == 0:  # the bridge has yet to learn the simulator's time
            self._advance()
        idle = 0
        while self._time_ns < target_ns:
            moved_ns = self._advance()
            if moved_ns < 0:
                # After a reset, the bridge goes on from the new time.
                self._overtaken_ns = target_ns
                return
            idle = 0 if moved_ns else idle + 1
            if idle > _IDLE_TICKS_TOLERATED:
                raise RuntimeError(f"tick() keeps returning {self._time_ns}; it must advance time")

    def _advance(self) -> int:
        before_ns, self._time_ns = self._time_ns, nanoseconds(self._tick(), "what tick() returns")
        return self._time_ns - before_ns
