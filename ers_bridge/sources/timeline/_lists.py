"""Makes timelines of sources whose every message or timestep lists all vehicles."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...core import (
    EMPTY,
    SPEED,
    Counters,
    Settings,
    Snapshot,
    SourceError,
    texts,
    with_progress,
    write_poses,
)
from ..poses import POSE, SIZE, Adjustment, Column, PoseWarnings, SamplingIntervals, jumps_between
from ._store import SampleStore, Series
from ._timeline import SnapshotTimeline, read_entry
from ._tracks import Tracks, are_gaps


def listed_timeline(
    tracks: Tracks, stamps: Column, frame: str, adjustment: Adjustment, *, regular: bool = False
) -> SnapshotTimeline | None:
    """Return the tracks as a list at each of the `stamps`, unless they have no pose.

    A `regular` source has a fixed step, and may leave out the lists that are empty.
    """
    if tracks.is_empty:
        return None
    if repeat := tracks.samples.first_repeat:
        text = f"vehicle {repeat.vehicle!r} is listed more than once; the first stays"
        tracks.counters.note("duplicate_id", text, tracks.samples.repeats)
    series, jumps, filled = SampleStore().new_series(), {}, set()
    intervals_ns = np.diff(stamps)
    usual_ns = int((np.min if regular else np.median)(intervals_ns)) if len(intervals_ns) else 0
    gaps = tracks.list_gaps & (not tracks.settings.stale_timeout)
    if gaps.any():
        first = gaps.argmax()
        text = PoseWarnings(tracks.first_ns).gap(
            "the list", stamps[first], intervals_ns[first] / 1e9
        )
        tracks.counters.note("gap", "" if regular else text, int(gaps.sum()))
    pauses = set(stamps[:-1][gaps | (regular & (2 * intervals_ns > 3 * usual_ns))].tolist())
    empty, first_ns = set(), math.inf
    for snapshot, ends, interpolates in _lists(tracks, frame, adjustment):
        filled.add(stamp_ns := snapshot.stamp_ns)
        series.add(stamp_ns, write_poses(snapshot))
        if np.isfinite(snapshot.poses).all(axis=1).any():
            first_ns = min(first_ns, stamp_ns)
        if stamp_ns in pauses and ends.all():
            empty.add(stamp_ns + usual_ns)
        if (held := ~interpolates & ~ends).any():
            jumps[stamp_ns] = snapshot.ids[held]
    for stamp_ns in empty.union(stamps.tolist()) - filled:
        series.add(stamp_ns, write_poses(replace(EMPTY, stamp_ns=stamp_ns, frame_id=frame)))
    if first_ns == math.inf:
        return None
    return SnapshotTimeline(series, tracks.counters, int(first_ns), jumps, stamps, tracks.list_gaps)


def _lists(
    tracks: Tracks, frame: str, adjustment: Adjustment
) -> Iterator[tuple[Snapshot, Column, Column]]:
    ids, types = texts(tracks.ids), texts(tracks.types)
    for block in tracks.finished([adjustment] * len(ids)):
        poses, sizes = (np.column_stack([block[n] for n in names]) for names in (POSE, SIZE))
        stamps, firsts = np.unique(block["stamp"], return_index=True)
        for stamp_ns, first, end in zip(stamps.tolist(), firsts, [*firsts[1:], None], strict=True):
            rows = slice(first, end)
            names, kinds = ids[block["vehicle"][rows]], types[block["type"][rows]]
            snapshot = Snapshot(stamp_ns, frame, names, kinds, poses[rows], sizes[rows])
            yield snapshot, block["ends"][rows], block["interpolates"][rows]


def snapshot_timeline(
    series: Series, counters: Counters, settings: Settings
) -> SnapshotTimeline | None:
    """Return a series of serialized VehiclePoseArray as a timeline, unless it has no pose.

    Such a list is taken as published: nothing in it is derived, and it holds through a gap.
    """
    quiet, before = Counters(counters.source, warns=False), EMPTY
    first_ns, jumps, moving = None, {}, []
    stamps: list[int] = []
    for entry in with_progress(series.entries(), "checking", "messages"):
        try:
            snapshot = read_entry(entry, quiet)
        except SourceError:
            if first_ns is None:
                raise
            continue  # a run that gets this far names it
        if first_ns is None:
            if not np.isfinite(snapshot.poses).all(axis=1).any():
                continue
            first_ns = entry[0]
        if entry[0] > before.stamp_ns or not stamps:
            if len(jumped := _jumped(before, snapshot, counters, settings, first_ns)):
                jumps[before.stamp_ns] = jumped
            stamps.append(entry[0])
            moving.append(bool((abs(snapshot.poses[:, SPEED]) > 0).any()))
        before = snapshot
    if first_ns is None:
        return None
    intervals_ns = np.diff(stamps)
    gaps = are_gaps(SamplingIntervals.of_all(intervals_ns), intervals_ns, settings)
    held = gaps & np.array(moving)[:-1]
    if held.any() and not settings.stale_timeout:
        counters.note(
            "held_list",
            f"no list comes for {intervals_ns[held][0] / 1e9:.4g} s after"
            f" {PoseWarnings(first_ns).time(stamps[held.argmax()])}, and its moving vehicles are"
            " held meanwhile. --stale-timeout lets them leave",
            int(held.sum()),
        )
    return SnapshotTimeline(series, counters, first_ns, jumps, np.array(stamps), gaps)


def _jumped(
    before: Snapshot, after: Snapshot, counters: Counters, settings: Settings, first_ns: int
) -> Column:
    """Return the ids that jump between two lists."""
    ids, start, end = before.ids, before.poses, after.poses
    if not np.array_equal(ids, after.ids):
        rows = after.index.rows_of(before.index)
        ids, start, end = ids[rows >= 0], start[rows >= 0], end[rows[rows >= 0]]
    seconds = (after.stamp_ns - before.stamp_ns) / 1e9
    with np.errstate(all="ignore"):
        rows = np.flatnonzero(jumps_between(start, end, seconds, settings.min_jump))
    if len(rows):
        way = math.dist(start[rows[0], :2], end[rows[0], :2])
        text = PoseWarnings(first_ns).jump(ids[rows[0]].decode(), after.stamp_ns, way, seconds)
        counters.note("jump", text, len(rows))
    return ids[rows]
