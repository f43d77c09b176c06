"""Decodes a bag's topics, and gives each message its time."""

from __future__ import annotations

import pickle
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial

from ...bags import Bag
from ...core import Counters, SourceError, read_stamp, with_progress
from ..poses import (
    TF_TYPES,
    StampedTransform,
    StampOrder,
    TransformTree,
    is_static,
    stamp_of,
    tf_namespace,
)
from ..timeline import SampleStore

_SECOND_NS = 1_000_000_000
_MIXED = "Messages are replayed by stamp, so two runs in one bag are mixed"


class BagTopic:
    def __init__(self, bag: Bag, name: str) -> None:
        self.name = name
        self.type = bag.topics[name]
        self.counters = Counters(name)
        self.decode = partial(bag.decode, name)
        self._bag = bag
        # By child frame; a topic that is not TF has only one.
        self.orders: dict[str, StampOrder] = defaultdict(
            partial(StampOrder, self.counters, "", _MIXED)
        )

    def time_of(self, record_ns: int, data: bytes) -> int:
        """Return a message's stamp. Call it in record order."""
        try:
            stamp_ns = read_stamp(data)
            self.orders[""].is_late(stamp_ns)  # the store sorts a late message into its place
            return stamp_ns or self.for_zero(record_ns)
        except SourceError as error:
            raise SourceError(f"{self.name}, at {record_ns / 1e9:.3f} s: {error}") from None

    def for_zero(self, record_ns: int) -> int:
        """Return the time of a message stamped zero: its record time, on the stamps' clock."""
        if not record_ns or self._first_stamped is None:
            return record_ns
        first_record_ns, first_stamp_ns = self._first_stamped
        if abs(first_stamp_ns - first_record_ns) < _SECOND_NS:
            return record_ns
        stamp_ns = record_ns + first_stamp_ns - first_record_ns
        # A zero just before stamps that count up from zero is a real time: a simulation's start.
        return 0 if record_ns <= first_record_ns and stamp_ns < _SECOND_NS else stamp_ns

    @cached_property
    def _first_stamped(self) -> tuple[int, int] | None:
        for _, record_ns, data in self._bag.messages([self.name]):
            if self.type in TF_TYPES:
                stamps = [stamp_of(one.header) for one in self.decode(data).transforms]
            else:
                stamps = [read_stamp(data)]
            if any(stamps):
                return record_ns, max(stamps)
        return None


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

    def __init__(self, bag: Bag, store: SampleStore) -> None:
        self.trees: dict[str, TransformTree] = {}
        self.histories: dict[str, StoredHistory] = {}
        self._bag = bag
        self._store = store

    def read(self) -> None:
        if self.trees:
            return
        topics = {
            name: BagTopic(self._bag, name)
            for name, kind in self._bag.topics.items()
            if kind in TF_TYPES
        }
        for namespace in set(map(tf_namespace, topics)):
            history = self.histories[namespace] = StoredHistory(self._store)
            self.trees[namespace] = TransformTree(f"{namespace}tf", history)
        for name, record_ns, data in with_progress(
            self._bag.messages(topics), "reading TF", "messages"
        ):
            topic = topics[name]
            for child, stamp_ns in self.trees[tf_namespace(name)].add(
                topic.decode(data),
                static=is_static(name),
                for_zero=partial(topic.for_zero, record_ns),
            ):
                topic.orders[child].is_late(stamp_ns)
