"""Keeps a node's packets and receptions inside their lockstep step."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from ers_bridge.msg import Packet, Reception, StepMark

from ._conventions import (
    PACKETS,
    QUEUE_QOS,
    RECEPTIONS,
    RECEPTIONS_QOS,
    STEP_BEGIN,
    STEP_DONE,
    counts_of,
    from_stamp,
    step_mark,
    to_stamp,
)


class LockstepRadio:
    """Calls `on_step(time_ns, receptions)` once a step, when all of its receptions are there.

    The receptions are those of all vehicles. What `on_step` sends belongs to that step. Name the
    node in the bridge's `lockstep_nodes`, and spin it with a single-threaded executor.
    """

    def __init__(self, node: Node, on_step: Callable[[int, list[Reception]], None]) -> None:
        self._node = node
        self._on_step = on_step
        self._begin: StepMark | None = None
        self._done: StepMark | None = None
        self._receptions: list[Reception] = []
        self._relayed: dict[str, tuple[list[Any], Callable[[Any], None]]] = {}
        self._sent: Counter[str] = Counter()
        self._publishers: list[Any] = []
        self._publish_packet = self.relay_publisher(Packet, PACKETS)
        self._receptions_topic = node.create_subscription(
            Reception, RECEPTIONS, self._on_reception, RECEPTIONS_QOS
        ).topic_name
        self._done_publisher = node.create_publisher(StepMark, STEP_DONE, 1)
        node.create_subscription(StepMark, STEP_BEGIN, self._on_begin, 1)

    def send(self, sender: str, payload: bytes, *, channel: str = "", receiver: str = "") -> None:
        """Send a packet from a vehicle's radio; with no receiver, as a broadcast."""
        self._publish_packet(
            Packet(
                stamp=self._begin.stamp if self._begin else to_stamp(0),
                sender=sender,
                receiver=receiver,
                channel=channel,
                payload=array("B", payload),
            )
        )

    def relay_publisher(self, message_type: Any, topic: str) -> Callable[[Any], None]:
        """Return a function that publishes on a relay's out topic, as part of the step."""
        publisher = self._node.create_publisher(message_type, topic, QUEUE_QOS)
        self._publishers.append(publisher)

        def publish(message: Any) -> None:
            publisher.publish(message)
            self._sent[publisher.topic_name] += 1

        return publish

    def relay_subscription(
        self, message_type: Any, topic: str, callback: Callable[[Any], None]
    ) -> None:
        """Pass each of a step's messages on a relay's in topic to `callback`, before on_step."""
        messages: list[Any] = []

        def collect(message: Any) -> None:
            messages.append(message)
            self._try_step()

        subscription = self._node.create_subscription(message_type, topic, collect, QUEUE_QOS)
        self._relayed[subscription.topic_name] = (messages, callback)

    def _on_reception(self, reception: Reception) -> None:
        self._receptions.append(reception)
        self._try_step()

    def _on_begin(self, mark: StepMark) -> None:
        if self._done is not None and mark.stamp == self._done.stamp:
            self._done_publisher.publish(self._done)
            return
        self._begin = mark
        # Drop the receptions of earlier steps, which DDS kept from before this node joined.
        time_ns = from_stamp(mark.stamp)
        self._receptions = [one for one in self._receptions if from_stamp(one.stamp) >= time_ns]
        self._try_step()

    def _try_step(self) -> None:
        mark = self._begin
        if mark is None or (self._done is None and not self._is_connected()):
            return
        counts = counts_of(mark)
        expected = counts.get(self._receptions_topic, 0)
        if len(self._receptions) < expected or any(
            len(messages) < counts.get(topic, 0) for topic, (messages, _) in self._relayed.items()
        ):
            return
        self._receptions = [one for one in self._receptions if one.stamp == mark.stamp]
        if len(self._receptions) < expected:
            return

        receptions, self._receptions = self._receptions, []
        for messages, callback in self._relayed.values():
            for message in messages:
                callback(message)
            messages.clear()
        time_ns = from_stamp(mark.stamp)
        self._on_step(time_ns, receptions)
        self._done = step_mark(time_ns, self._node.get_fully_qualified_name(), self._sent)
        self._begin = None
        self._sent.clear()
        self._done_publisher.publish(self._done)

    def _is_connected(self) -> bool:
        """Tell whether the bridge has found our topics. Until then, messages would be lost."""
        return all(publisher.get_subscription_count() for publisher in self._publishers) and all(
            map(self._node.count_publishers, self._relayed)
        )
