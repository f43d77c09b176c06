"""Packets from ROS into the queue, and receptions from it back to ROS."""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Sequence

from rclpy.node import Node
from rclpy.serialization import deserialize_message

from ers_bridge import msg

from ...radio import Packet, Reception
from ...sources.live import PacketQueue, Slots
from .._conventions import PACKETS, from_stamp
from ._packet_subscription import PacketSubscription
from ._reception_publisher import ReceptionPublisher
from ._relay import Relay


class PacketTopics:
    def __init__(self, node: Node, slots: Slots) -> None:
        self.queue = PacketQueue(slots, self._deliver, lambda: self._is_heard)
        self._node, self._is_heard, self._has_readers = node, True, True
        relays = (Relay(node, text, self.queue) for text in slots.settings.relays)
        self._relays = {relay.channel: relay for relay in relays}
        self.units = None
        if slots.settings.v2x_units:
            from ._v2x_units import V2xUnits

            self.units = V2xUnits(node, slots.settings.v2x_units, self.queue)
        self._receptions = ReceptionPublisher(node)
        self._topic = node.resolve_topic_name(PACKETS)
        self._packets = PacketSubscription(
            node, msg.Packet, self._topic, self._on_packet, self.queue
        )

    def refresh(self) -> None:
        if self.units:
            self.units.refresh()
        self._has_readers = bool(self._node.count_subscribers(self._receptions.topic_name))
        self._is_heard = self._has_readers or bool(self.units and self.units.is_read)
        self._packets.refresh()
        for relay in self._relays.values():
            relay.refresh()

    def refused_topics(self) -> dict[str, str]:
        found = self.queue.refused_topics()
        for relay in filter(None, [*self._relays.values(), self.units]):
            found |= relay.left_out
        return found

    def _on_packet(self, data: bytes) -> None:
        try:
            packet = deserialize_message(data, msg.Packet)
        except (RuntimeError, UnicodeDecodeError) as error:
            self.queue.reject(self._topic, f"a packet cannot be read: {error}")
            return
        stamp_ns, payload = from_stamp(packet.stamp), bytes(packet.payload)
        self.queue.put(
            self._topic, Packet(stamp_ns, packet.sender, packet.receiver, packet.channel, payload)
        )

    def _deliver(self, stamp_ns: int, receptions: Sequence[Reception]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for reception in receptions:
            if self._has_readers or isinstance(reception.payload, bytes):
                self._receptions.publish(_serialized(stamp_ns, reception))
                counts[self._receptions.topic_name] += 1
            units = self.units if reception.channel.startswith("etsi/") else None
            if units and (topic := units.deliver_frame(stamp_ns, reception)):
                counts[topic] += 1
            relay = self._relays.get(reception.channel)
            if relay and (topic := relay.deliver(reception)):
                counts[topic] += 1
        return counts


def _serialized(stamp_ns: int, reception: Reception) -> bytes:
    """Return a Reception message as CDR, in a third of the time that rclpy takes for it."""
    number, sender, receiver, channel, payload, *numbers = reception
    body = struct.pack("<iIQ", *divmod(stamp_ns, 10**9), number)
    for part in (*(text.encode() + b"\0" for text in (sender, receiver, channel)), bytes(payload)):
        body += bytes(-len(body) % 4) + struct.pack("<I", len(part)) + part
    return b"\0\1\0\0" + body + bytes(-len(body) % 8) + struct.pack("<3qd", *numbers)
