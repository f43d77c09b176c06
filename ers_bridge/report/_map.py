"""Keeps as many steps for the map as fit in a page, and packs them for map.js."""

from __future__ import annotations

import base64
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..core import SPEED, YAW, Floats, Rows, Snapshot, Table

MOST_LINKS = 200  # in one frame

_MOST_VEHICLES = 10_000  # in one frame
_MOST_FRAMES = 1_500
_MOST_BYTES = 3_500_000
_MOST_CORNERS = 100_000
_BYTES_OF_POSE = 21


@dataclass
class _Frame:
    time_ns: int
    shown: Snapshot
    rows: Rows  # of the shown vehicles, in the step's snapshot
    all_vehicles: int
    equipped: Rows | None = None  # None if no radio is known
    links: Rows = field(default_factory=lambda: np.zeros((0, 2), np.intp))  # -1 is no row
    receptions: int = 0

    def shown_links(self) -> Rows:
        numbers = np.full(self.all_vehicles + 1, -1)  # the extra one is for the row -1
        numbers[self.rows] = np.arange(len(self.rows))
        links: Rows = numbers[self.links]
        return links[(links >= 0).all(axis=1)]

    @property
    def weight(self) -> int:
        return len(self.shown) * _BYTES_OF_POSE + MOST_LINKS * 4


class MapFrames:
    """Holds every `stride`th step and the last. The stride doubles whenever they are too much."""

    def __init__(self) -> None:
        self.bounds = np.array([[np.inf] * 2, [-np.inf] * 2])  # the least and greatest x and y
        self._frames: list[_Frame] = []
        self._last: _Frame | None = None
        self._stride = 1
        self._seen = self._weight = 0

    def add(self, time_ns: int, whole: Snapshot) -> None:
        rows = spread(len(whole), _MOST_VEHICLES)
        shown = whole if len(rows) == len(whole) else whole.take(rows)
        self._last = frame = _Frame(time_ns, shown, rows, len(whole))
        number, self._seen = self._seen, self._seen + 1
        if number % self._stride:
            return
        self._frames.append(frame)
        self._weight += frame.weight
        self._cover(frame)
        if self._weight > _MOST_BYTES or len(self._frames) > _MOST_FRAMES:
            self._frames, self._stride = self._frames[::2], self._stride * 2
            self._weight = sum(one.weight for one in self._frames)

    def add_radio(self, equipped: Rows, links: Rows, receptions: int) -> None:
        """Tell of the last step which of its rows had a radio, and between which a packet went."""
        assert self._last
        self._last.equipped = equipped
        if not self._last.receptions:
            self._last.links = links
        self._last.receptions += receptions

    def data(self, buildings: Sequence[Floats] = (), fixed: Collection[str] = ()) -> dict[str, Any]:
        """Positions are float32 from a centre, since UTM coordinates need more digits than that."""
        frames = self._frames.copy()
        if self._last and self._last is not frames[-1]:
            frames.append(self._last)
        places = np.concatenate([one.shown.poses[:, :2] for one in frames])
        centre = np.median(places, axis=0).round() if len(places) else np.zeros(2)
        ids, first, numbers = np.unique(
            np.concatenate([one.shown.ids for one in frames]),
            return_index=True,
            return_inverse=True,
        )
        types = np.concatenate([one.shown.types for one in frames])[first]
        motion = np.concatenate([one.shown.poses[:, [YAW, SPEED]] for one in frames])
        equipped = [
            np.isin(one.rows, one.rows if one.equipped is None else one.equipped) for one in frames
        ]
        links = [one.shown_links() for one in frames]
        corners = np.cumsum([len(one) for one in buildings])
        outlines = buildings[: int(corners.searchsorted(_MOST_CORNERS))]
        return {
            "centre": centre.tolist(),
            "ids": [name.decode(errors="replace") for name in ids],
            "types": [name.decode(errors="replace") for name in types],
            "fixed": sorted(fixed),
            "times": [one.time_ns / 1e9 for one in frames],
            "counts": [len(one.shown) for one in frames],
            "present": [one.all_vehicles for one in frames],
            "receptions": [one.receptions for one in frames],
            "linkCounts": [len(some) for some in links],
            "poses": _packed(np.column_stack([places - centre, motion]).clip(-1e30, 1e30), "<f4"),
            "numbers": _packed(numbers, "<u4"),
            "equipped": _packed(np.concatenate(equipped), "u1"),
            "links": _packed(np.concatenate(links), "<u2"),
            "buildings": [(one - centre).round(1).ravel().tolist() for one in outlines],
            "note": self._note(frames, len(outlines) < len(buildings)),
        }

    def _cover(self, frame: _Frame) -> None:
        if len(places := frame.shown.poses[:, :2]):
            self.bounds[0] = np.minimum(self.bounds[0], places.min(axis=0))
            self.bounds[1] = np.maximum(self.bounds[1], places.max(axis=0))

    def _note(self, frames: list[_Frame], fewer_buildings: bool) -> str:
        cuts = [f"one step in {self._stride:,}"] * (self._stride > 1)
        if any(one.all_vehicles > _MOST_VEHICLES for one in frames):
            cuts.append(f"at most {_MOST_VEHICLES:,} vehicles a step")
        if any(one.receptions > MOST_LINKS for one in frames):
            cuts.append(f"at most {MOST_LINKS} links a step")
        cuts += ["the first buildings"] * fewer_buildings
        return f"The map is thinned to {' and '.join(cuts)}. The figures use everything." * bool(
            cuts
        )


def spread(count: int, most: int) -> Rows:
    """Return at most `most` of the numbers below `count`, evenly apart."""
    kept = min(count, most)
    return np.arange(kept, dtype=np.intp) * count // max(1, kept)


def _packed(values: Table, kind: str) -> str:
    return base64.b64encode(values.astype(kind).tobytes()).decode()
