"""Takes the bridge's messages without rclpy's executor, which costs ten times as much for each."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

# Take at most this many from one topic at a time, so that a flood does not starve the others.
_MOST_IN_A_ROW = 100


class Poller(CallbackGroup):
    """No executor runs this group. It waits and takes as rclpy.wait_for_message does.

    One thread calls take(), and makes and destroys the group's subscriptions.
    """

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._node = node
        self._subscriptions: list[Any] = []
        self._events: list[Any] = []
        self._wait_set: Any = None

    def can_execute(self, entity: object) -> bool:
        return False

    def subscribe(
        self,
        kind: Any,
        topic: str,
        callback: Callable[[bytes, dict[str, Any]], None],
        qos: QoSProfile,
        on_lost: Callable[[Any], None] | None = None,
    ) -> Any:
        """The callback gets each message serialized, and what DDS knows of it."""
        # rclpy's default callbacks would warn that no message will come, just before we adapt.
        events = SubscriptionEventCallbacks(message_lost=on_lost, use_default_callbacks=False)
        new = self._node.create_subscription(
            kind, topic, callback, qos, raw=True, callback_group=self, event_callbacks=events
        )
        self._subscriptions.append(new)
        self._wait_set = None
        return new

    def unsubscribe(self, subscription: Any) -> None:
        """Hand over the messages that have arrived, and end the subscription."""
        _hand_over(subscription, subscription.qos_profile.depth)
        self._subscriptions.remove(subscription)
        self._wait_set = None
        self._node.destroy_subscription(subscription)

    def take(self, seconds: float) -> None:
        """Wait at most so long for messages, and hand over those that are there."""
        if self._wait_set is None:
            self._events = [
                event
                for subscription in self._subscriptions
                for event in subscription.event_handlers
            ]
            sizes = (len(self._subscriptions), 0, 0, 0, 0, len(self._events))
            self._wait_set = rclpy_implementation.WaitSet(*sizes, self._node.context.handle)
        wait_set = self._wait_set
        wait_set.clear_entities()
        for subscription in self._subscriptions:
            wait_set.add_subscription(subscription.handle)
        for event in self._events:
            event.add_to_wait_set(wait_set)
        wait_set.wait(max(0, round(seconds * 1e9)))
        ready = set(wait_set.get_ready_entities("subscription"))
        for subscription in self._subscriptions:
            if subscription.handle.pointer in ready:
                _hand_over(subscription, _MOST_IN_A_ROW)
        for event in self._events:
            if event.is_ready(wait_set) and (status := event.take_data()):
                event.callback(status)


def _hand_over(subscription: Any, most: int) -> None:
    for _ in range(most):
        if (taken := subscription.handle.take_message(subscription.msg_type, True)) is None:
            return
        subscription.callback(*taken)
