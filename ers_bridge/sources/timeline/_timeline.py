"""A timeline is a part of a file's vehicles, such as one topic. A cursor walks through it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from ...core import (
    EMPTY,
    YAW,
    Counters,
    Floats,
    Settings,
    Snapshot,
    SourceError,
    read_poses,
    screened,
    wrapped,
    write_poses,
)
from ...vehicles import Waiting
from ..poses import MotionTracker, Row, is_stale, snapshot_of, stale_after_ns
from ._store import Entry, SampleStore

SEEKING = "seeking in the source"


class Cursor(Protocol):
    @property
    def next_ns(self) -> int | None:
        """The first stamp after the time last asked for."""

    def at(self, time_ns: int, waiting: Waiting) -> Snapshot | None:
        """Return the screened vehicles at a time that never goes back. Unchanged, the same."""

    def close(self) -> None: ...


class Timeline(Protocol):
    counters: Counters
    first_ns: int  # of the first pose
    last_ns: int

    @property
    def interval_ns(self) -> int:
        """The usual time between a vehicle's poses; 0 if there is only one."""

    def cursor(self, settings: Settings) -> Cursor: ...


def interpolated(before: Floats, after: Floats, share: Any) -> Floats:
    """Return the poses that share of the way along. Yaw turns the short way round."""
    change = after - before
    change[:, YAW] = wrapped(change[:, YAW])
    poses: Floats = before + change * np.reshape(share, (-1, 1))
    poses[:, YAW] = wrapped(poses[:, YAW])
    return np.where(np.reshape(share, (-1, 1)) == 0, before, poses)


def has_pose(snapshot: Snapshot) -> bool:
    return bool(np.isfinite(snapshot.poses).all(axis=1).any())


@dataclass
class SnapshotTimeline:
    """A timeline whose every entry lists all its vehicles, as a serialized VehiclePoseArray."""

    counters: Counters
    first_ns: int
    last_ns: int
    interval_ns: int
    entries: Callable[[], Generator[Entry, None, None]]  # by stamp

    def cursor(self, settings: Settings) -> Cursor:
        return _SnapshotCursor(self, settings)


def read_entry(entry: Entry, counters: Counters) -> Snapshot:
    """Return an entry as a screened snapshot with the entry's stamp."""
    try:
        return screened(replace(read_poses(entry[1]), stamp_ns=entry[0]), counters)
    except SourceError as error:
        raise SourceError(f"{counters.source}, at {entry[0] / 1e9:.3f} s: {error}") from None


class _SnapshotCursor:
    """Decodes only the entries that are asked for."""

    def __init__(self, timeline: SnapshotTimeline, settings: Settings) -> None:
        self._counters = timeline.counters
        self._interpolate, self._timeout = settings.interpolate, settings.stale_timeout
        self._entries = timeline.entries()
        self._ahead = next(self._entries, None)
        self._next = self._pull()
        self._decoded: Snapshot | None = None  # of _next
        self._current: Snapshot | None = None
        self._blend: Snapshot | None = None

    @property
    def next_ns(self) -> int | None:
        stamps = [] if self._next is None else [self._next[0]]
        if self._timeout and self._current:
            stamps.append(self._current.stamp_ns + stale_after_ns(self._timeout))
        return min(stamps, default=None)

    def at(self, time_ns: int, waiting: Waiting) -> Snapshot | None:
        due, decoded, passed = None, None, 0
        while self._next is not None and self._next[0] <= time_ns:
            due, decoded = self._next, self._decoded
            self._next, self._decoded = self._pull(), None
            passed += 1
            if passed % 100 == 0:
                waiting(SEEKING)
        if due is not None:
            self._current = read_entry(due, self._counters) if decoded is None else decoded
        if self._current and is_stale(time_ns - self._current.stamp_ns, self._timeout):
            self._current = replace(EMPTY, stamp_ns=self._current.stamp_ns)
        current = self._current
        if not self._interpolate or not current or not self._next or current.stamp_ns == time_ns:
            return current
        if self._blend is None or self._blend.stamp_ns != time_ns:
            if self._decoded is None:
                self._decoded = read_entry(self._next, self._counters)
            self._blend = _between(current, self._decoded, time_ns)
        return self._blend

    def close(self) -> None:
        self._entries.close()

    def _pull(self) -> Entry | None:
        """Return the next entry. Of those with one stamp, the last counts."""
        entry = self._ahead
        while entry and (ahead := next(self._entries, None)):
            if ahead[0] != entry[0]:
                self._ahead = ahead
                return entry
            entry = ahead
        self._ahead = None
        return entry


def _between(before: Snapshot, after: Snapshot, time_ns: int) -> Snapshot:
    """Return the earlier vehicles on their way. One with no later pose stays where it is."""
    rows = after.index.rows_of(before.index)
    goes_on = rows >= 0
    goes_on[goes_on] = np.isfinite(after.poses[rows[goes_on]]).all(axis=1)
    share = (time_ns - before.stamp_ns) / (after.stamp_ns - before.stamp_ns)
    poses = before.poses.copy()
    poses[goes_on] = interpolated(poses[goes_on], after.poses[rows[goes_on]], share)
    return before.with_poses(poses, time_ns)


def completed(lists: Iterable[tuple[int, list[Row]]], frame: str) -> Iterator[Snapshot]:
    """Yield lists that are in order of time as snapshots, with what they lack derived."""
    tracker = MotionTracker()
    for now, ahead in itertools.pairwise(itertools.chain(lists, [None])):
        assert now is not None
        yield snapshot_of(now[0], frame, tracker.complete(*now, ahead))


def store_snapshots(snapshots: Iterable[Snapshot], store: SampleStore) -> int:
    series = store.new_series()
    for snapshot in snapshots:
        store.add(series, snapshot.stamp_ns, write_poses(snapshot))
    return series


def snapshot_timeline(
    store: SampleStore, series: int, counters: Counters
) -> SnapshotTimeline | None:
    """Return a series of serialized VehiclePoseArray as a timeline, unless it has no pose."""
    posed = (one[0] for one in store.entries(series) if has_pose(read_entry(one, counters)))
    if (first_ns := next(posed, None)) is None:
        return None
    count, earliest_ns, last_ns = store.extent(series)
    interval_ns = (last_ns - earliest_ns) // max(1, count - 1)
    return SnapshotTimeline(
        counters, first_ns, last_ns, interval_ns, partial(store.entries, series)
    )
