"""The live slots of a node, with rosbags in place of the subscriptions."""

from functools import partial

from ers_bridge.bags import typestore
from ers_bridge.core import Settings, Snapshot, write_poses
from ers_bridge.sources.live import RosClock, Slots, View
from support.sources import by_id, serialized


class Node:
    def __init__(self, *topics, **settings):
        self.slots = Slots(Settings(topics=topics, **settings), RosClock(simulated=True))
        self.view = View(self.slots)
        self._opened = set()

    def hear(self, topic, message, latched=False):
        """`message` is one of rosbags, or a Snapshot."""
        new = topic not in self._opened
        self._opened.add(topic)
        if isinstance(message, Snapshot):
            self.slots.put(topic, write_poses(message), latched)
        elif hasattr(message, "transforms"):
            self.slots.open_tf(topic)
            self.slots.put_transforms(topic, message)
        else:
            kind = message.__msgtype__
            if new:
                self.slots.open(topic, kind, partial(typestore().deserialize_cdr, typename=kind))
            self.slots.put(topic, serialized(message), latched)

    def clock(self, seconds):
        self.slots.set_clock(round(seconds * 1e9))

    def vehicles(self):
        found = self.view.read(None)
        return by_id(found) if found else {}
