"""A timeline of vehicles that each have their own samples, and last from the first to the last."""

from __future__ import annotations

import itertools
import statistics
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ...core import Counters, Settings, Snapshot, screened, texts
from ...vehicles import Waiting
from ..poses import Adjustment, MotionEstimator, Row, is_stale, stale_after_ns
from ._store import SampleStore
from ._timeline import SEEKING, Cursor, interpolated

Sample = tuple[int, Row]

# A sample is stored with the next, so that a cursor never looks ahead. The last one repeats itself.
_SEGMENT = np.dtype(
    [
        ("vehicle", "<i8"),
        ("from_ns", "<i8"),
        ("to_ns", "<i8"),
        ("start", "<f8", 6),
        ("end", "<f8", 6),
        ("size", "<f4", 3),
        ("type", "<i4"),
    ]
)
_HEAD = struct.Struct("<3q")
_BATCH = 512
_LONE_SAMPLE_NS = 100_000_000


class _Span(NamedTuple):
    id: str
    first_ns: int
    last_ns: int
    interval_ns: int  # the mean between its samples; 0 if there is only one
    place: list[float]  # its first x and y


class Trajectories:
    """Add every vehicle, and then it is a Timeline if it is not empty."""

    def __init__(self, counters: Counters, frame: str, store: SampleStore) -> None:
        self.counters = counters
        self.frame = frame
        self.store = store
        self.series = store.new_series()
        self.spans: list[_Span] = []
        self.types: dict[str, int] = {}
        self.first_ns, self.last_ns = 2**63, -(2**63)

    def add(
        self, vehicle: str, samples: Callable[[], Iterable[Sample]], adjustment: Adjustment
    ) -> None:
        """`samples` gives finite positions by rising stamp, as often as it is called."""
        motion = MotionEstimator.looking_ahead((stamp_ns, row.pose) for stamp_ns, row in samples())
        completed = (
            (stamp_ns, Row(motion.complete(stamp_ns, row.pose), *row[1:]))
            for stamp_ns, row in samples()
        )
        batch = list(itertools.islice(completed, 1))
        if not batch:
            return
        first_ns, count = batch[0][0], 1
        place = adjustment.poses(np.array([batch[0][1].pose]))[0, :2].tolist()
        while more := list(itertools.islice(completed, _BATCH)):
            self._add_segments(batch + more, adjustment)
            batch, count = more[-1:], count + len(more)
        self._add_segments(batch * 2, adjustment)
        last_ns = batch[0][0]
        interval_ns = (last_ns - first_ns) // max(1, count - 1)
        self.spans.append(_Span(vehicle, first_ns, last_ns, interval_ns, place))
        self.first_ns, self.last_ns = min(self.first_ns, first_ns), max(self.last_ns, last_ns)

    @property
    def interval_ns(self) -> int:
        """Between the samples of a typical vehicle; 0 if none has two."""
        return statistics.median_low([s.interval_ns for s in self.spans if s.interval_ns] or [0])

    def cursor(self, settings: Settings) -> Cursor:
        return _TrajectoryCursor(self, settings)

    def _add_segments(self, samples: list[Sample], adjustment: Adjustment) -> None:
        stamps = [stamp_ns for stamp_ns, _ in samples]
        rows = [row for _, row in samples[:-1]]
        poses = adjustment.poses(np.array([row.pose for _, row in samples]))
        segments = np.zeros(len(rows), _SEGMENT)
        segments["vehicle"] = len(self.spans)
        segments["from_ns"], segments["to_ns"] = stamps[:-1], stamps[1:]
        segments["start"], segments["end"] = poses[:-1], poses[1:]
        segments["size"] = [row.size for row in rows]
        segments["type"] = [self.types.setdefault(row.type, len(self.types)) for row in rows]
        for stamp_ns, segment in zip(
            stamps, segments.view(f"V{_SEGMENT.itemsize}").tolist(), strict=False
        ):
            self.store.add(self.series, stamp_ns, segment)


def last_of_each_stamp(samples: Iterable[Sample]) -> Iterator[Sample]:
    for _, same in itertools.groupby(samples, key=lambda sample: sample[0]):
        *_, last = same
        yield last


class _TrajectoryCursor:
    def __init__(self, timeline: Trajectories, settings: Settings) -> None:
        self._timeline = timeline
        self._interpolate, self._timeout = settings.interpolate, settings.stale_timeout
        self._ids = texts(span.id for span in timeline.spans)
        self._types = texts(timeline.types)
        self._entries = timeline.store.entries(timeline.series)
        self._next = next(self._entries, None)
        self._segments: dict[int, bytes] = {}
        self._ending: list[int] = []  # the vehicles whose last sample is at _time_ns
        self._time_ns: int | None = None
        self._current: Snapshot | None = None

    @property
    def next_ns(self) -> int | None:
        """A departure gets a stamp of its own if no sample follows within the usual interval."""
        stamps = [] if self._next is None else [self._next[0]]
        if self._timeout and self._segments:
            oldest_ns = min(_HEAD.unpack_from(one)[1] for one in self._segments.values())
            stamps.append(oldest_ns + stale_after_ns(self._timeout))
        for vehicle in self._ending:
            span = self._timeline.spans[vehicle]
            usual_ns = span.interval_ns or self._timeline.interval_ns or _LONE_SAMPLE_NS
            if self._next is None or self._next[0] > span.last_ns + usual_ns * 3 // 2:
                stamps.append(span.last_ns + usual_ns)
        return min(stamps, default=None)

    def at(self, time_ns: int, waiting: Waiting) -> Snapshot | None:
        if time_ns == self._time_ns:
            return self._current
        self._time_ns = time_ns
        passed = len(self._ending)
        for vehicle in self._ending:
            del self._segments[vehicle]
        self._ending = []
        while self._next is not None and self._next[0] <= time_ns:
            segment = self._next[1]
            vehicle, from_ns, to_ns = _HEAD.unpack_from(segment)
            self._segments[vehicle] = segment
            if from_ns == to_ns == time_ns:
                self._ending.append(vehicle)
            elif from_ns == to_ns:
                del self._segments[vehicle]
            self._next = next(self._entries, None)
            passed += 1
            if passed % 10_000 == 0:
                waiting(SEEKING)
        for vehicle, segment in list(self._segments.items()) if self._timeout else ():
            if is_stale(time_ns - _HEAD.unpack_from(segment)[1], self._timeout):
                del self._segments[vehicle]
                passed += 1
        if passed or (self._interpolate and self._segments):
            self._current = self._snapshot(time_ns)
        return self._current

    def close(self) -> None:
        self._entries.close()

    def _snapshot(self, time_ns: int) -> Snapshot:
        segments = np.frombuffer(b"".join(self._segments.values()), _SEGMENT)
        segments = segments[np.argsort(segments["vehicle"])]
        poses, stamp_ns = segments["start"].copy(), int(segments["from_ns"].min(initial=time_ns))
        if self._interpolate:
            share = (time_ns - segments["from_ns"]) / np.maximum(
                1, segments["to_ns"] - segments["from_ns"]
            )
            poses, stamp_ns = interpolated(poses, segments["end"], share), time_ns
        ids, types = self._ids[segments["vehicle"]], self._types[segments["type"]]
        snapshot = Snapshot(
            stamp_ns, self._timeline.frame, ids, types, poses, segments["size"].copy()
        )
        return screened(snapshot, self._timeline.counters)
