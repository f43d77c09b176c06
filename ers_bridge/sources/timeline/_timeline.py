"""A timeline is a part of a file's vehicles, such as one topic. A cursor walks through it."""

import statistics
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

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
)
from ...engine import Waiting
from ..poses import Column, is_stale, stale_after_ns
from ._store import Entry, Series, last_of_each_stamp

MILLISECOND_NS = 1_000_000
SEEKING = "seeking in the source"
# Jitter and a few lost samples do not make a source coarser than the timestep.
_COARSE = 1.1


class Cursor(Protocol):
    @property
    def next_ns(self) -> int | None:
        """The first stamp after the time last asked for."""

    def at(self, time_ns: int, waiting: Waiting) -> Snapshot | None:
        """Return the vehicles at a time that never goes back: the same object if none changed."""

    def close(self) -> None: ...


class Survey(NamedTuple):
    """A piece of a timeline, for its extent and its number of vehicles."""

    frame: str
    ids: Column
    places: Floats  # x, y and z
    arrivals_ns: Column
    departures_ns: Column


class Timeline(Protocol):
    counters: Counters
    first_ns: int  # of the first pose
    last_ns: int
    interval_ns: int  # the usual time between a vehicle's poses; 0 if there is only one
    stamps: int  # how many different ones it has
    continuous: bool  # its samples are waypoints
    in_whole_ms: bool  # all its stamps are

    def interpolates(self, settings: Settings) -> bool:
        """Tell whether any of its vehicles moves between its samples."""

    def cursor(self, settings: Settings, slack_ns: int = 0) -> Cursor:
        """The cursor will be asked for times that are `slack_ns` after those of the steps."""

    def survey(self, first_ns: int, last_ns: int, settings: Settings) -> Iterator[Survey]:
        """Go through the vehicles that are there in this time, at a cost linear in the samples."""


def usual_interval(intervals_ns: Iterable[int]) -> int:
    """Return the median of the intervals that are not 0, or 0."""
    return statistics.median_low(list(filter(None, intervals_ns)) or [0])


def is_interpolated(interval_ns: Any, settings: Settings) -> Any:
    """Tell whether samples this far apart are interpolated. It also takes a column."""
    if settings.interpolate == "auto":
        return interval_ns > _COARSE * settings.timestep * 1e9
    return np.full(np.shape(interval_ns), settings.interpolate)


def interpolated(before: Floats, after: Floats, share: Any) -> Floats:
    """Return the poses that share of the way along. Yaw turns the short way round."""
    change = after - before
    change[:, YAW] = wrapped(change[:, YAW])
    poses: Floats = before + change * np.reshape(share, (-1, 1))
    poses[:, YAW] = wrapped(poses[:, YAW])
    return np.where(np.reshape(share, (-1, 1)) == 0, before, poses)


class SnapshotTimeline:
    """A timeline whose every entry lists all its vehicles, as a serialized VehiclePoseArray.

    `jumps` has, by a list's stamp, the ids that jump on the way to the next list. `gaps` tells for
    each interval between the `list_stamps` whether it is a gap.
    """

    def __init__(
        self,
        series: Series,
        counters: Counters,
        first_ns: int,
        jumps: Mapping[int, Column],
        list_stamps: Column,
        gaps: Column,
    ) -> None:
        self.series, self.counters, self.first_ns, self.jumps = series, counters, first_ns, jumps
        self.continuous, self.in_whole_ms = False, not (list_stamps % MILLISECOND_NS).any()
        self.stamps, earliest_ns, self.last_ns = series.extent()
        self.interval_ns = (self.last_ns - earliest_ns) // max(1, self.stamps - 1)
        self.before_gaps = set(list_stamps[:-1][gaps].tolist())
        intervals_ns = np.diff(list_stamps)[~gaps]
        self._usual_ns = int(intervals_ns.mean()) if len(intervals_ns) else 0

    def interpolates(self, settings: Settings) -> bool:
        return bool(is_interpolated(self._usual_ns, settings))

    def cursor(self, settings: Settings, slack_ns: int = 0) -> Cursor:
        return _SnapshotCursor(self, settings, slack_ns)

    def survey(self, first_ns: int, last_ns: int, settings: Settings) -> Iterator[Survey]:
        time_ns, count = first_ns, 0
        with closing(self.cursor(settings)) as cursor:
            while time_ns <= last_ns:
                snapshot = cursor.at(time_ns, lambda reason: None) or EMPTY
                rows = np.isfinite(snapshot.poses).all(axis=1)
                ids, places = snapshot.ids[rows], snapshot.poses[rows, :3]
                arrivals_ns = np.full(max(0, len(ids) - count), time_ns)
                departures_ns = np.full(max(0, count - len(ids)), time_ns)
                yield Survey(snapshot.frame_id, ids, places, arrivals_ns, departures_ns)
                if (next_ns := cursor.next_ns) is None or time_ns == last_ns:
                    return
                time_ns, count = min(next_ns, last_ns), len(ids)


def read_entry(entry: Entry, counters: Counters) -> Snapshot:
    """Return an entry as a screened snapshot with the entry's stamp."""
    try:
        return screened(replace(read_poses(entry[1]), stamp_ns=entry[0]), counters)
    except SourceError as error:
        raise SourceError(f"{counters.source}, at {entry[0] / 1e9:.3f} s: {error}") from None


class _SnapshotCursor:
    """Decodes only the entries that are asked for."""

    def __init__(self, timeline: SnapshotTimeline, settings: Settings, slack_ns: int) -> None:
        self._timeline, self._counters, self._slack_ns = timeline, timeline.counters, slack_ns
        self._interpolate, self._timeout = timeline.interpolates(settings), settings.stale_timeout
        self._entries = last_of_each_stamp(timeline.series.entries())
        self._next = next(self._entries, None)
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
            self._next, self._decoded = next(self._entries, None), None
            passed += 1
            if passed % 100 == 0:
                waiting(SEEKING)
        if due is not None:
            self._current = read_entry(due, self._counters) if decoded is None else decoded
        if self._current and is_stale(time_ns - self._current.stamp_ns, self._timeout):
            self._current = replace(EMPTY, stamp_ns=self._current.stamp_ns)
        current, time_ns = self._current, time_ns - self._slack_ns
        if not self._interpolate or not current or not self._next:
            return current
        if current.stamp_ns >= time_ns or current.stamp_ns in self._timeline.before_gaps:
            return current
        if self._blend is None or self._blend.stamp_ns != time_ns:
            if self._decoded is None:
                self._decoded = read_entry(self._next, self._counters)
            self._blend = _between(current, self._decoded, time_ns, self._timeline.jumps)
        return self._blend

    def close(self) -> None:
        self._entries.close()


def _between(
    before: Snapshot, after: Snapshot, time_ns: int, jumps: Mapping[int, Column]
) -> Snapshot:
    """Return the earlier vehicles on their way. One that jumps, or has no later pose, stays."""
    rows = after.index.rows_of(before.index)
    goes_on = rows >= 0
    if before.stamp_ns in jumps:
        goes_on &= ~np.isin(before.ids, jumps[before.stamp_ns])
    goes_on[goes_on] = np.isfinite(after.poses[rows[goes_on]]).all(axis=1)
    share = (time_ns - before.stamp_ns) / (after.stamp_ns - before.stamp_ns)
    poses = before.poses.copy()
    poses[goes_on] = interpolated(poses[goes_on], after.poses[rows[goes_on]], share)
    return before.with_poses(poses, time_ns)
