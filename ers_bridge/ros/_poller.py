"""Takes the bridge's messages without rclpy's executor, which costs ten times as much for each."""

from __future__ import annotations

from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile

# So that a flood on one topic does not starve the others.
_MOST_IN_A_ROW = 100


class Poller(CallbackGroup):
    """No executor runs this group. It waits and takes as rclpy.wait_for_message does.

    One thread calls take(), and makes and destroys the group's subscriptions.
    """

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._node = node
        self._subscriptions: list[Any] = []
        self._wait_set: Any = None

    def can_execute(self, entity: object) -> bool:
        return False

    def subscribe(self, kind: Any, topic: str, callback: Any, qos: QoSProfile, **more: Any) -> Any:
        """Return a subscription whose callback gets serialized messages."""
        new = self._node.create_subscription(
            kind, topic, callback, qos, raw=True, callback_group=self, **more
        )
        self._subscriptions.append(new)
        self._wait_set = None
        return new

    def unsubscribe(self, subscription: Any) -> None:
        self._subscriptions.remove(subscription)
        self._wait_set = None
        self._node.destroy_subscription(subscription)

    def take(self, seconds: float) -> None:
        """Wait at most so long for messages, and hand over those that are there."""
        if self._wait_set is None:
            sizes = (len(self._subscriptions), 0, 0, 0, 0, 0)
            self._wait_set = rclpy_implementation.WaitSet(*sizes, self._node.context.handle)
        wait_set = self._wait_set
        wait_set.clear_entities()
        for subscription in self._subscriptions:
            wait_set.add_subscription(subscription.handle)
        wait_set.wait(max(0, round(seconds * 1e9)))
        ready = set(wait_set.get_ready_entities("subscription"))
        for one in self._subscriptions:
            for _ in range(_MOST_IN_A_ROW if one.handle.pointer in ready else 0):
                if (taken := one.handle.take_message(one.msg_type, True)) is None:
                    break
                one.callback(taken[0])
