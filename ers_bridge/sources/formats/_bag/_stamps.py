"""Gives each message of a bag its time, and keeps the bag's TF by those times."""

import pickle
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from ....bags import PACKET_TYPE, Bag
from ....core import SourceError, read_poses, read_stamp, with_progress
from ...poses import (
    ADAPTERS,
    TF_TYPES,
    StampedTransform,
    TransformTree,
    frame_source,
    is_static,
    stamp_of,
    tf_namespace,
)
from ...tables import SECOND_NS
from ...timeline import SampleStore, Series
from ._clocks import Clocks


class MessageTimes:
    """Gives the messages of some topics their times, or None for one that is left out."""

    def __init__(self, bag: Bag, topics: Collection[str], clocks: Clocks) -> None:
        self._bag, self._clocks = bag, clocks
        self._ahead = bag.messages(topics)
        self._first_stamps: dict[str, tuple[int, int]] = {}  # each after its record time
        self._recent: dict[str, deque[bytes]] = {topic: deque(maxlen=3) for topic in topics}

    def of_message(self, topic: str, record_ns: int, data: bytes) -> int | None:
        """Call it in record order."""
        try:
            own_ns = read_stamp(data)
            stamp_ns = own_ns or self._for_zero(topic, record_ns)
            if self._bag.topics[topic] == PACKET_TYPE:
                return self._clocks.packet_time(record_ns, stamp_ns)
            self._recent[topic].append(data)
            continues = partial(self._continues, topic)
            return self._clocks.time_of(topic, record_ns, own_ns, stamp_ns, continues)
        except SourceError as error:
            raise SourceError(f"{topic}, at {record_ns / 1e9:.3f} s: {error}") from None

    def of_transform(self, topic: str, record_ns: int, child: str, own_ns: int) -> int | None:
        stamp_ns = own_ns or self._for_zero(topic, record_ns)
        return self._clocks.time_of(frame_source(topic, child), record_ns, own_ns, stamp_ns)

    def _continues(self, topic: str) -> bool | None:
        """Tell whether the newest message has a moving vehicle where the two before lead."""
        lists = [self._places(topic, data) for data in self._recent[topic]]
        for name in lists[0] if len(lists) == 3 else ():
            if name in lists[1] and name in lists[2]:
                first, second, third = (places[name] for places in lists)
                if first != second:
                    return abs(third - 2 * second + first) < 2 * abs(second - first)
        return None

    def _places(self, topic: str, data: bytes) -> dict[Any, complex]:
        if adapter := ADAPTERS.get(self._bag.topics[topic]):
            bodies = adapter.read(self._bag.decode(topic, data)).bodies
            return {body.id: complex(*body.position[:2]) for body in bodies}
        snapshot = read_poses(data)
        pairs = zip(snapshot.ids.tolist(), snapshot.poses.tolist(), strict=True)
        return {name: complex(*pose[:2]) for name, pose in pairs}

    def _for_zero(self, topic: str, record_ns: int) -> int:
        """Return the time of a message stamped zero: its record time, on the stamps' clock."""
        if not record_ns or (first := self._first_stamp(topic)) is None:
            return record_ns
        first_record_ns, first_stamp_ns = first
        if abs(first_stamp_ns - first_record_ns) < SECOND_NS:
            return record_ns
        stamp_ns = record_ns + first_stamp_ns - first_record_ns
        # A zero just before stamps that count up from zero is a real time: a simulation's start.
        return 0 if record_ns <= first_record_ns and stamp_ns < SECOND_NS else stamp_ns

    def _first_stamp(self, wanted: str) -> tuple[int, int] | None:
        """Look ahead for a topic's first stamp that is not zero, in one pass for all topics."""
        while wanted not in self._first_stamps and (message := next(self._ahead, None)):
            topic, record_ns, data = message
            if topic in self._first_stamps:
                continue
            if self._bag.topics[topic] in TF_TYPES:
                stamps = [stamp_of(tf.header) for tf in self._bag.decode(topic, data).transforms]
            else:
                stamps = [read_stamp(data)]
            if any(stamps):
                self._first_stamps[topic] = record_ns, max(stamps)
        return self._first_stamps.get(wanted)


class StoredHistory:
    """All transforms of a tree, on disk."""

    def __init__(self, store: SampleStore) -> None:
        self.series: dict[str, Series] = defaultdict(store.new_series)  # by the child frame

    def add(self, child: str, link: StampedTransform) -> None:
        self.series[child].add(link.stamp_ns, pickle.dumps(link))

    def around(self, child: str, stamp_ns: int) -> tuple[Any, Any]:
        entries = self.series[child].around(stamp_ns)
        before, after = (pickle.loads(entry[1]) if entry else None for entry in entries)
        return before, after


class BagFrames:
    """A bag's TF, by namespace. It is empty until it is read."""

    def __init__(self, bag: Bag, store: SampleStore, clocks: Clocks, min_jump: float) -> None:
        self._bag, self._store, self._clocks, self._min_jump = bag, store, clocks, min_jump
        self.trees: dict[str, TransformTree] = {}
        self._histories: dict[str, StoredHistory] = {}

    def read(self) -> None:
        if self.trees:
            return
        bag = self._bag
        topics = [topic for topic, kind in bag.topics.items() if kind in TF_TYPES]
        times = MessageTimes(bag, topics, self._clocks)
        for namespace in set(map(tf_namespace, topics)):
            history = self._histories[namespace] = StoredHistory(self._store)
            self.trees[namespace] = TransformTree(f"{namespace}tf", history, self._min_jump)
        for topic, record_ns, data in with_progress(bag.messages(topics), "reading TF", "messages"):
            tree = self.trees[tf_namespace(topic)]
            time_of = partial(times.of_transform, topic, record_ns)
            tree.add(bag.decode(topic, data), static=is_static(topic), time_of=time_of)

    def stamps(self, topic: str, frame: str) -> Iterator[int]:
        """Yield the times at which a frame moves."""
        namespace = tf_namespace(topic)
        series = self._histories[namespace].series[self.trees[namespace].mover(frame) or frame]
        return (stamp_ns for stamp_ns, _ in series.entries())
