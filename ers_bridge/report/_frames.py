"""Keeps as many steps for the map as fit in a page."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core import EMPTY, Rows, Snapshot
from ..recording import RecordedStep
from ._delivery import rows_by_id

MOST_VEHICLES = 10_000  # in one frame
MOST_LINKS = 1_000

_MOST_FRAMES = 1_500
_MOST_BYTES = 6_000_000
_BYTES_OF_POSE = 28


class Frame(NamedTuple):
    time_ns: int
    snapshot: Snapshot
    links: NDArray[np.uint16]  # pairs of rows
    all_vehicles: int  # before thinning
    all_links: int

    @property
    def weight(self) -> int:
        return len(self.snapshot) * _BYTES_OF_POSE + self.snapshot.ids.nbytes + self.links.nbytes


class MapFrames:
    """Holds every `stride`th step and the last. The stride doubles whenever they are too much."""

    def __init__(self, steps: int) -> None:
        self.frames: list[Frame] = []
        self.stride = -(-steps // _MOST_FRAMES)
        self._steps = steps
        self._seen = self._weight = 0

    def add(self, step: RecordedStep) -> None:
        number, self._seen = self._seen, self._seen + 1
        if self._seen == self._steps:
            self.frames.append(_frame(step))
        elif number % self.stride == 0:
            self.frames.append(_frame(step))
            self._weight += self.frames[-1].weight
            while self._weight > _MOST_BYTES and len(self.frames) > 1:
                self.frames, self.stride = self.frames[::2], self.stride * 2
                self._weight = sum(frame.weight for frame in self.frames)


def spread(count: int, most: int) -> Rows:
    """Return at most `most` of the numbers below `count`, evenly apart."""
    kept = min(count, most)
    return np.arange(kept, dtype=np.intp) * count // max(1, kept)


def _frame(step: RecordedStep) -> Frame:
    whole = step.given.snapshot or EMPTY
    shown = whole.take(spread(len(whole), MOST_VEHICLES))
    rows = rows_by_id(shown) if step.receptions else {}
    pairs = {(min(ends), max(ends)) for ends in ((r.sender, r.receiver) for r in step.receptions)}
    drawable = sorted((rows[a], rows[b]) for a, b in pairs if a in rows and b in rows)
    links = np.array(drawable, np.uint16).reshape(-1, 2)[spread(len(drawable), MOST_LINKS)]
    return Frame(step.time_ns, shown, links, len(whole), len(pairs))
