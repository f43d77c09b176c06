"""A subscription to packets, of which none may be lost uncounted or arrive twice."""

from __future__ import annotations

from collections import Counter, OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from ...core import log
from ...sources.live import PacketQueue
from .._conventions import QUEUE_DEPTH, QUEUE_QOS

_BEST_EFFORT_QOS = QoSProfile(depth=QUEUE_DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)


class PacketSubscription:
    """Hands over serialized messages. Call refresh() now and then.

    Its reliable subscription is never replaced, since packets would be lost meanwhile. For a
    best-effort publisher it adds a second one, which hears the reliable publishers too.
    """

    def __init__(
        self,
        node: Node,
        kind: Any,
        topic: str,
        callback: Callable[[bytes], None],
        queue: PacketQueue,
    ) -> None:
        self._node, self._kind, self._topic = node, kind, topic
        self._callback, self._queue = callback, queue
        self._subscriptions: list[Any] = []
        self._lost: Counter[bool] = Counter()  # so far, by whether the subscription is reliable
        self._heard_once: OrderedDict[int, None] = OrderedDict()
        self._any_reliable = False
        self._subscribe(QUEUE_QOS)
        self.refresh()

    def refresh(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        reliable = [
            info.qos_profile.reliability == ReliabilityPolicy.RELIABLE for info in publishers
        ]
        self._any_reliable = any(reliable)
        if not all(reliable) and len(self._subscriptions) == 1:
            log.warning(
                "%s has a best-effort publisher, so its packets can be lost before they reach the"
                " radio, and not all such losses can be counted. Make it reliable",
                self._topic,
            )
            self._subscribe(_BEST_EFFORT_QOS)

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.poller.unsubscribe(subscription)

    def _subscribe(self, qos: QoSProfile) -> None:
        on_lost = partial(self._on_lost, qos is QUEUE_QOS)
        self._subscriptions.append(
            self._node.poller.subscribe(self._kind, self._topic, self._on_message, qos, on_lost)
        )

    def _on_message(self, data: bytes, info: dict[str, Any]) -> None:
        if len(self._subscriptions) > 1:
            key = hash((info["source_timestamp"], info.get("publication_sequence_number"), data))
            if key in self._heard_once:
                del self._heard_once[key]
                return
            self._heard_once[key] = None
            if len(self._heard_once) > 2 * QUEUE_DEPTH:
                self._heard_once.popitem(last=False)
        self._callback(data)

    def _on_lost(self, reliable: bool, status: Any) -> None:
        count, self._lost[reliable] = status.total_count - self._lost[reliable], status.total_count
        # What the second subscription misses of a reliable publisher still comes on the first.
        if count > 0 and (reliable or not self._any_reliable):
            self._queue.count_lost(self._topic, count)
