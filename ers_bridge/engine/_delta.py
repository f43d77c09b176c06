"""Compares a snapshot with what a client was last told."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core import Rows, Snapshot


class Delta(NamedTuple):
    snapshot: Snapshot  # with finite poses only
    sources: Rows  # for each of its rows, the row in the old snapshot; -1 for a new vehicle
    departed: Rows  # rows of the old snapshot


def compare(old: Snapshot, new: Snapshot, restarts_all: bool, restarted: Sequence[bytes]) -> Delta:
    """Return what changed from `old` to the screened snapshot `new`.

    The `restarted` ids, or with `restarts_all` all, leave and join again.
    """
    if restarts_all:
        sources = np.full(len(new), -1, np.intp)
    elif old.ids is new.ids or np.array_equal(old.ids, new.ids):
        sources = np.arange(len(new))
    else:
        sources = old.index.rows_of(new.index)
    if restarted:
        sources[np.isin(new.ids, restarted)] = -1

    if not np.isfinite(new.poses).all():
        usable = np.isfinite(new.poses).all(axis=1)
        held = ~usable & (sources >= 0)
        poses = new.poses.copy()
        poses[held] = old.poses[sources[held]]
        new = new.with_poses(poses).take(usable | held)
        sources = sources[usable | held]

    # New vehicles have the source -1, which indexes the one extra element at the end.
    gone = np.ones(len(old) + 1, bool)
    gone[sources] = False
    return Delta(new, sources, np.flatnonzero(gone[:-1]))
