"""Finds the vehicles whose movement a behaviour asked to hear about, for all of them at once."""

from __future__ import annotations

import numpy as np

from ..core import SPEED, YAW, Floats, Pose, Rows, X, Y, Z, with_room, wrapped


class Watch:
    """Holds one behaviour's movement thresholds for each vehicle, and the pose they count from."""

    def __init__(self, *, active: bool) -> None:
        self._active = active
        self._table = np.zeros((0, 9))
        # Writing single rows is slow, so changes are gathered until the next step.
        self._changes: dict[int, tuple[float, ...]] = {}

    def set(self, handle: int, limits: tuple[float, float, float], since: Pose) -> None:
        if self._active:
            self._changes[handle] = (*since, *limits)

    def start(self, handles: Rows, poses: Floats) -> None:
        """Watch new vehicles for every change."""
        if self._active and len(handles):
            self._write_changes()
            self._table = with_room(self._table, int(handles.max()) + 1)
            self._table[handles, :6] = poses
            self._table[handles, 6:] = 0.0

    def ignore(self, handle: int) -> None:
        """Leave out a vehicle that does not run this behaviour."""
        if self._active:
            self._table[handle, 6:] = np.inf

    def moved(self, handles: Rows, poses: Floats) -> list[int]:
        """Return the handles that passed a threshold. They count from their new pose next."""
        if not self._active:
            return []
        self._write_changes()
        rows = self._table.take(handles, axis=0)
        with np.errstate(over="ignore", invalid="ignore"):
            change = poses - rows[:, :6]
            passed = (
                (np.sqrt(change[:, X] ** 2 + change[:, Y] ** 2 + change[:, Z] ** 2) > rows[:, 6])
                | (np.abs(wrapped(change[:, YAW])) > rows[:, 7])
                | (np.abs(change[:, SPEED]) > rows[:, 8])
            )
        self._table[handles[passed], :6] = poses[passed]
        moved: list[int] = handles[passed].tolist()
        return moved

    def _write_changes(self) -> None:
        if self._changes:
            self._table[list(self._changes)] = list(self._changes.values())
            self._changes.clear()
