"""Carries any message type over the radio, from a vehicle's out topic to the others' in topics."""

from __future__ import annotations

import re
import threading
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.publisher import Publisher

from ...core import BridgeError, Counters
from ...radio import Packet, Reception
from ...sources.live import PacketQueue
from .._conventions import QUEUE_QOS, message_class
from ._packet_subscription import PacketSubscription

_PATTERN = r"\s*(/[\w/]*\{id\}[\w/]*)\s*"
_RELAY = re.compile(f"{_PATTERN}->{_PATTERN}", re.ASCII)


class Relay:
    """Subscribes to the out topics that have a publisher, and serves the in topics that are read.

    So the number of its topics is that of the users' nodes, however many vehicles there are.
    """

    def __init__(self, node: Node, text: str, queue: PacketQueue) -> None:
        match = _RELAY.fullmatch(text)
        if not match or match[1] == match[2]:
            raise BridgeError(
                "parameter",
                f"the relay {text!r} must be two different topic patterns, written as"
                " '/{id}/out_topic -> /{id}/in_topic'",
            )
        self.channel, self._in_pattern = match.groups()
        self._out, self._in = (
            re.compile(side.replace("{id}", r"(\w+)")) for side in match.groups()
        )
        self.left_out: dict[str, str] = {}  # why, by topic
        self._node = node
        self._queue = queue
        self._counters = Counters(f"relay {self.channel}")
        self._type_name: str | None = None
        self._subscriptions: dict[str, PacketSubscription] = {}
        self._publishers: dict[str, Publisher] = {}
        self._publishing = threading.Lock()

    def refresh(self) -> None:
        node = self._node
        outs, ins = {}, {}
        for topic, types in node.get_topic_names_and_types():
            if self._out.fullmatch(topic) and node.count_publishers(topic):
                outs[topic] = types[0]
            elif self._in.fullmatch(topic) and node.count_subscribers(topic):
                ins[topic] = types[0]

        for topic in self._subscriptions.keys() - outs.keys():
            self._subscriptions.pop(topic).close()
        with self._publishing:
            for topic in self._publishers.keys() - ins.keys():
                node.destroy_publisher(self._publishers.pop(topic))
        if not (self._subscriptions or self._publishers):
            self._type_name = None

        for topic, name in outs.items():
            if topic in self._subscriptions:
                self._subscriptions[topic].refresh()
            elif kind := self._message_type(topic, name):
                send = partial(self._send, topic, self._out.findall(topic)[0])
                self._subscriptions[topic] = PacketSubscription(
                    node, kind, topic, send, self._queue
                )
        for topic, name in ins.items():
            if topic not in self._publishers and (kind := self._message_type(topic, name)):
                # It is volatile, so DDS keeps a message only until the subscribers have it.
                self._publishers[topic] = node.create_publisher(kind, topic, QUEUE_QOS)

    def deliver(self, reception: Reception) -> str | None:
        """Publish a reception's payload. Returns the topic, or None if nobody reads it."""
        topic = self._in_pattern.replace("{id}", reception.receiver)
        with self._publishing:
            if (publisher := self._publishers.get(topic)) is None:
                return None
            publisher.publish(reception.payload)
        return topic

    def _send(self, topic: str, sender: str, data: bytes) -> None:
        self._queue.put(topic, Packet(0, sender, "", self.channel, data))

    def _message_type(self, topic: str, name: str) -> Any:
        """Return the class of a topic's type, if it is the one that this relay carries."""
        if self._type_name not in (None, name):
            self._leave_out(topic, "other_type", f"{name} is not {self._type_name}")
            return None
        if (found := message_class(name)) is None:
            self._leave_out(topic, "unknown_type", f"source the package of {name}")
            return None
        self._type_name = name
        self.left_out.pop(topic, None)
        return found

    def _leave_out(self, topic: str, kind: str, why: str) -> None:
        self.left_out[topic] = why
        self._counters.add(kind, f"{topic} is left out: {why}")
