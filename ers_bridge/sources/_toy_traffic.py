"""Seeded traffic for trials, as a pure function of time."""

from __future__ import annotations

import math

import numpy as np

from ..core import Snapshot, wrapped

_TYPES = ("car", "car", "car", "car", "bus")
_SIZES = {"car": (4.5, 1.8, 1.5), "bus": (12.0, 2.5, 3.0)}
_CENTRE = 250.0


class ToyTraffic:
    """Each of `count` routes is an oval near (250, 0), and always has one vehicle on it.

    When a vehicle's trip is over it leaves, and a new one joins at the route's start.
    """

    def __init__(self, count: int, seed: int) -> None:
        draws = np.random.default_rng(seed).random((count, 8)).T
        self._centre = _CENTRE + 200 * (draws[0] - 0.5) + 200j * (draws[1] - 0.5)
        self._direction = math.tau * draws[2]
        self._straight = 40 + 140 * draws[3]
        self._radius = 15 + 35 * draws[4]
        self._speed = 8 + 8 * draws[5]
        self._trip = 4 + 26 * draws[6]
        self._head_start = self._trip * draws[7]
        self._types = [_TYPES[route % len(_TYPES)] for route in range(count)]

    def at(self, seconds: float, stamp_ns: int) -> Snapshot:
        trips, driven = np.divmod(seconds + self._head_start, self._trip)
        # Half an oval is a straight and a left turn, and the other half is that turned round.
        halves, along = np.divmod(driven * self._speed, self._straight + math.pi * self._radius)
        turned = np.maximum(along - self._straight, 0) / self._radius
        place = np.minimum(along, self._straight) - self._straight / 2
        direction = self._direction + math.pi * halves
        position = self._centre + np.exp(1j * direction) * (
            place - 1j * self._radius * np.exp(1j * turned)
        )
        columns = (
            position.real,
            position.imag,
            np.zeros(len(trips)),
            wrapped(direction + turned),
            self._speed,
            np.where(turned > 0, self._speed / self._radius, 0.0),
        )
        numbers = (trips * len(trips) + np.arange(len(trips))).astype(int).tolist()
        return Snapshot.of(
            stamp_ns,
            "map",
            [f"{kind}{number}" for kind, number in zip(self._types, numbers, strict=True)],
            np.column_stack(columns),
            types=self._types,
            sizes=[_SIZES[kind] for kind in self._types],
        )
