"""Warns of topics or sources whose vehicles can never meet."""

import math
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from ...core import Settings, log
from ._timeline import Timeline

_FAR_APART_M = 100_000


class Extent(NamedTuple):
    first_ns: int
    last_ns: int
    name: str
    place: Sequence[float]  # the x and y at which it starts


def first_place(timeline: Timeline) -> list[float]:
    """Return the middle of a timeline's first vehicles."""
    with closing(timeline.cursor(Settings())) as cursor:
        snapshot = cursor.at(timeline.first_ns, lambda reason: None)
    assert snapshot is not None
    return [float(np.nanmedian(column)) for column in snapshot.poses.T[:2]]


def warn_if_apart(extents: Sequence[Extent], time_remedy: str, place_remedy: str) -> None:
    """Warn if two or more sources do not overlap in time, or start far from each other."""
    first, *others = sorted(extents)
    latest = first
    for later in others:
        if (seconds := (later.first_ns - latest.last_ns) / 1e9) > 0:
            log.warning(
                f"{latest.name} and {later.name} never overlap in time: one starts {seconds:.6g} s"
                f" after the other has ended. {time_remedy}"
            )
            break
        latest = max(latest, later, key=lambda extent: extent.last_ns)
    farthest = max(extents, key=lambda extent: math.dist(extent.place, first.place))
    if (metres := math.dist(farthest.place, first.place)) > _FAR_APART_M:
        log.warning(
            f"{first.name} and {farthest.name} lie {metres / 1000:.0f} km apart, so they may be in"
            f" different frames. {place_remedy}"
        )
