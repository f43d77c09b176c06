"""Keeps a node's packets and receptions inside their lockstep step."""

from __future__ import annotations

import time
from array import array
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from rclpy.node import Node

from ers_bridge.msg import Packet, Reception, StepMark

from .._conventions import (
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

# What was published before a node started never arrives, so its first step waits only this long.
_SECONDS_FOR_FIRST_MESSAGES = 1.0


class LockstepRadio:
    """Calls `on_step(time_ns, receptions)` once a step, when all of its receptions are there.

    The receptions are those of all vehicles. What `on_step` sends belongs to that step. Name the
    node in the bridge's `lockstep_nodes`, and spin it with a single-threaded executor. Unless
    `bridge_namespace` says where the bridge is, it is the nearest in the node's namespace or above.
    """

    def __init__(
        self,
        node: Node,
        on_step: Callable[[int, list[Reception]], None],
        *,
        bridge_namespace: str | None = None,
    ) -> None:
        self._node = node
        self._on_step = on_step
        self._begin: StepMark | None = None
        self._done: StepMark | None = None
        self._lacking_since: float | None = None
        self._receptions: list[Reception] = []
        self._relayed: dict[str, tuple[list[Any], Callable[[Any], None]]] = {}
        self._sent: Counter[str] = Counter()
        self._relay_publishers: list[Any] = []
        nearest = PurePosixPath(node.get_namespace(), bridge_namespace or "")
        self._namespaces = [nearest, *nearest.parents] if bridge_namespace is None else [nearest]
        self._open_topics(nearest)
        for namespace in self._namespaces:
            on_begin = partial(self._on_begin, namespace)
            node.create_subscription(StepMark, str(namespace / STEP_BEGIN), on_begin, 1)

    def send(self, sender: str, payload: bytes, *, channel: str = "", receiver: str = "") -> None:
        """Send a packet from a vehicle's radio; with no receiver, as a broadcast."""
        packet = Packet(
            stamp=self._begin.stamp if self._begin else to_stamp(0),
            sender=sender,
            receiver=receiver,
            channel=channel,
            payload=array("B", payload),
        )
        self._publish(self._packet_publisher, packet)

    def relay_publisher(self, message_type: Any, topic: str) -> Callable[[Any], None]:
        """Return a function that publishes on a relay's out topic, as part of the step."""
        publisher = self._node.create_publisher(message_type, topic, QUEUE_QOS)
        self._relay_publishers.append(publisher)
        return partial(self._publish, publisher)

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

    def _publish(self, publisher: Any, message: Any) -> None:
        publisher.publish(message)
        self._sent[publisher.topic_name] += 1

    def _open_topics(self, namespace: PurePosixPath) -> None:
        node, self._namespace = self._node, namespace
        self._packet_publisher = node.create_publisher(Packet, str(namespace / PACKETS), QUEUE_QOS)
        self._done_publisher = node.create_publisher(StepMark, str(namespace / STEP_DONE), 1)
        self._subscription = node.create_subscription(
            Reception, str(namespace / RECEPTIONS), self._on_reception, RECEPTIONS_QOS
        )

    def _move_to(self, namespace: PurePosixPath) -> bool:
        """Follow the bridge in this namespace, unless there is a nearer one."""
        node = self._node
        for nearer in self._namespaces[: self._namespaces.index(namespace)]:
            if node.count_publishers(node.resolve_topic_name(str(nearer / STEP_BEGIN))):
                return False
        node.destroy_publisher(self._packet_publisher)
        node.destroy_publisher(self._done_publisher)
        node.destroy_subscription(self._subscription)
        self._open_topics(namespace)
        self._done, self._lacking_since, self._receptions = None, None, []
        self._sent.clear()
        return True

    def _on_reception(self, reception: Reception) -> None:
        self._receptions.append(reception)
        self._try_step()

    def _on_begin(self, namespace: PurePosixPath, mark: StepMark) -> None:
        if namespace != self._namespace:
            # Once it has made a step, a node stays with its bridge or goes to a nearer one.
            is_farther = namespace in self._namespace.parents
            if (self._done and is_farther) or not self._move_to(namespace):
                return
        time_ns = from_stamp(mark.stamp)
        if self._done is not None and mark.stamp == self._done.stamp:
            self._done_publisher.publish(self._done)
            return
        if self._done is not None and time_ns < from_stamp(self._done.stamp):
            self._done = self._lacking_since = None  # the bridge may be a new one
        self._begin = mark
        # Drop the receptions of earlier steps, which DDS kept from before this node joined.
        self._receptions = [
            heard for heard in self._receptions if from_stamp(heard.stamp) >= time_ns
        ]
        self._try_step()

    def _try_step(self) -> None:
        mark = self._begin
        if mark is None or (self._done is None and not self._is_connected()):
            return
        counts = counts_of(mark)
        expected = counts.get(self._subscription.topic_name, 0)
        if len(self._receptions) < expected:
            return
        self._receptions = [heard for heard in self._receptions if heard.stamp == mark.stamp]
        if len(self._receptions) < expected or not self._has_relayed(counts):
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

    def _has_relayed(self, counts: dict[str, int]) -> bool:
        """Tell whether all of the step's relayed messages that can come are there."""
        relayed = self._relayed.items()
        lacking = [topic for topic, (got, _) in relayed if len(got) < counts.get(topic, 0)]
        if not lacking or self._done is not None:
            return not lacking
        self._lacking_since = self._lacking_since or time.monotonic()
        if time.monotonic() - self._lacking_since < _SECONDS_FOR_FIRST_MESSAGES:
            return False
        self._node.get_logger().warning(
            f"it joins in mid-run, and has missed messages on {', '.join(lacking)}"
        )
        return True

    def _is_connected(self) -> bool:
        """Tell whether the bridge has found our topics. Until then, messages would be lost."""
        publishers = [self._packet_publisher, *self._relay_publishers]
        return all(publisher.get_subscription_count() for publisher in publishers) and all(
            map(self._node.count_publishers, self._relayed)
        )
