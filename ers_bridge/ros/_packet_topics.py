"""Packets from ROS into the port, and receptions from it back to ROS."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Sequence

from rclpy.node import Node
from rclpy.serialization import deserialize_message

from ers_bridge import msg

from ..radio import Packet, Reception
from ..sources.live import PacketQueue, Slots
from ._conventions import PACKETS, RECEPTIONS, RECEPTIONS_QOS, from_stamp, to_stamp
from ._matching import MatchedSubscription
from ._relay import Relay


class PacketTopics:
    """With `awaited`, nodes in lockstep count on the receptions, even before discovery."""

    def __init__(self, node: Node, slots: Slots, relays: Sequence[str], *, awaited: bool) -> None:
        self.port = PacketQueue(slots, self._deliver)
        self._awaited = awaited
        self._relays = {
            relay.channel: relay for relay in (Relay(node, text, self.port) for text in relays)
        }
        self._receptions = node.create_publisher(msg.Reception, RECEPTIONS, RECEPTIONS_QOS)
        self._packets = MatchedSubscription(
            node, msg.Packet, node.resolve_topic_name(PACKETS), self._on_packet, queue=True
        )

    def refresh(self) -> None:
        self._packets.refresh()
        for relay in self._relays.values():
            relay.refresh()

    def _on_packet(self, data: bytes) -> None:
        try:
            packet = deserialize_message(data, msg.Packet)
        except (RuntimeError, UnicodeDecodeError) as error:
            self.port.counters.add("rejected_message", f"a packet cannot be read: {error}")
            return
        stamp_ns, payload = from_stamp(packet.stamp), bytes(packet.payload)
        self.port.put(
            self._packets.topic,
            Packet(stamp_ns, packet.sender, packet.receiver, packet.channel, payload),
        )

    def _deliver(self, stamp_ns: int, receptions: Sequence[Reception]) -> Counter[str]:
        counts: Counter[str] = Counter()
        if receptions and (self._awaited or self._receptions.get_subscription_count()):
            stamp = to_stamp(stamp_ns)
            for reception in receptions:
                fields = reception._asdict() | {"payload": array("B", reception.payload)}
                self._receptions.publish(msg.Reception(stamp=stamp, **fields))
            counts[self._receptions.topic_name] = len(receptions)
        for reception in receptions if self._relays else ():
            relay = self._relays.get(reception.channel)
            if relay and (topic := relay.deliver(reception)):
                counts[topic] += 1
        return counts
