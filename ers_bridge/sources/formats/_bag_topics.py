"""Decodes a bag's topics, and gives each message its time."""

from __future__ import annotations

import pickle
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from ...bags import PACKET_TYPE, Bag
from ...core import SourceError, read_poses, read_stamp, with_progress
from ..poses import (
    ADAPTERS,
    TF_TYPES,
    StampedTransform,
    TransformTree,
    frame_source,
    is_static,
    stamp_of,
    tf_namespace,
)
from ..timeline import SampleStore
from ._bag_clocks import Clocks

_SECOND_NS = 1_000_000_000


def bag_topics(bag: Bag, names: Collection[str], clocks: Clocks) -> dict[str, BagTopic]:
    firsts = _FirstStamps(bag, names)
    return {name: BagTopic(bag, name, clocks, firsts) for name in names}


class _FirstStamps:
    """Looks ahead for each topic's first stamp that is not zero, in one pass for all of them."""

    def __init__(self, bag: Bag, names: Collection[str]) -> None:
        self._bag, self._messages = bag, bag.messages(names)
        self._found: dict[str, tuple[int, int]] = {}

    def of(self, wanted: str) -> tuple[int, int] | None:
        """Return that message's record time and stamp."""
        while wanted not in self._found and (message := next(self._messages, None)):
            name, record_ns, data = message
            if name in self._found:
                continue
            if self._bag.topics[name] in TF_TYPES:
                stamps = [stamp_of(one.header) for one in self._bag.decode(name, data).transforms]
            else:
                stamps = [read_stamp(data)]
            if any(stamps):
                self._found[name] = record_ns, max(stamps)
        return self._found.get(wanted)


class BagTopic:
    def __init__(self, bag: Bag, name: str, clocks: Clocks, firsts: _FirstStamps) -> None:
        self.name = name
        self.type = bag.topics[name]
        self.decode = partial(bag.decode, name)
        self._firsts, self._clocks = firsts, clocks
        self._recent: deque[bytes] = deque(maxlen=3)

    def time_of(self, record_ns: int, data: bytes) -> int | None:
        """Return a message's time, or None to leave it out. Call it in record order."""
        try:
            own_ns = read_stamp(data)
            stamp_ns = own_ns or self.for_zero(record_ns)
            if self.type == PACKET_TYPE:
                return self._clocks.following(record_ns, stamp_ns)
            self._recent.append(data)
            return self._clocks.time_of(self.name, record_ns, own_ns, stamp_ns, self._goes_on)
        except SourceError as error:
            raise SourceError(f"{self.name}, at {record_ns / 1e9:.3f} s: {error}") from None

    def transform_time(self, record_ns: int, child: str, own_ns: int) -> int | None:
        stamp_ns = own_ns or self.for_zero(record_ns)
        return self._clocks.time_of(frame_source(self.name, child), record_ns, own_ns, stamp_ns)

    def _goes_on(self) -> bool | None:
        """Tell whether the newest message has a moving vehicle where the two before lead."""
        lists = [self._places(data) for data in self._recent]
        for name in lists[0] if len(lists) == 3 else ():
            if name in lists[1] and name in lists[2]:
                first, second, third = (places[name] for places in lists)
                if first != second:
                    return abs(third - 2 * second + first) < 2 * abs(second - first)
        return None

    def _places(self, data: bytes) -> dict[Any, complex]:
        if self.type in ADAPTERS:
            bodies = ADAPTERS[self.type].read(self.decode(data)).bodies
            return {body.id: complex(*body.position[:2]) for body in bodies}
        snapshot = read_poses(data)
        pairs = zip(snapshot.ids.tolist(), snapshot.poses.tolist(), strict=True)
        return {name: complex(*pose[:2]) for name, pose in pairs}

    def for_zero(self, record_ns: int) -> int:
        """Return the time of a message stamped zero: its record time, on the stamps' clock."""
        if not record_ns or (first := self._firsts.of(self.name)) is None:
            return record_ns
        first_record_ns, first_stamp_ns = first
        if abs(first_stamp_ns - first_record_ns) < _SECOND_NS:
            return record_ns
        stamp_ns = record_ns + first_stamp_ns - first_record_ns
        # A zero just before stamps that count up from zero is a real time: a simulation's start.
        return 0 if record_ns <= first_record_ns and stamp_ns < _SECOND_NS else stamp_ns


class StoredHistory:
    """All transforms of a tree, on disk."""

    def __init__(self, store: SampleStore) -> None:
        self._store = store
        self._series: dict[str, int] = defaultdict(store.new_series)

    def add(self, child: str, link: StampedTransform) -> None:
        self._store.add(self._series[child], link.stamp_ns, pickle.dumps(link))

    def around(
        self, child: str, stamp_ns: int
    ) -> tuple[StampedTransform | None, StampedTransform | None]:
        entries = self._store.around(self._series[child], stamp_ns)
        before, after = (pickle.loads(entry[1]) if entry else None for entry in entries)
        return before, after

    def stamps(self, child: str) -> Iterator[int]:
        return (stamp_ns for stamp_ns, _ in self._store.entries(self._series[child]))


class BagFrames:
    """A bag's TF, by namespace. It is empty until it is read."""

    def __init__(self, bag: Bag, store: SampleStore, clocks: Clocks, min_jump: float) -> None:
        self._clocks, self._min_jump = clocks, min_jump
        self.trees: dict[str, TransformTree] = {}
        self.histories: dict[str, StoredHistory] = {}
        self._bag = bag
        self._store = store

    def read(self) -> None:
        if self.trees:
            return
        names = [name for name, kind in self._bag.topics.items() if kind in TF_TYPES]
        topics = bag_topics(self._bag, names, self._clocks)
        for namespace in set(map(tf_namespace, topics)):
            history = self.histories[namespace] = StoredHistory(self._store)
            self.trees[namespace] = TransformTree(f"{namespace}tf", history, self._min_jump)
        for name, record_ns, data in with_progress(
            self._bag.messages(topics), "reading TF", "messages"
        ):
            topic = topics[name]
            self.trees[tf_namespace(name)].add(
                topic.decode(data),
                static=is_static(name),
                time_of=partial(topic.transform_time, record_ns),
            )
