"""The ROS clock, as the time modes see it."""

from __future__ import annotations

import time

# A stamp further than this from the ROS clock was taken from some other clock.
FOREIGN_NS = 60_000_000_000


class RosClock:
    """Wall time, or with `simulated`, whatever set() was last given."""

    def __init__(self, *, simulated: bool) -> None:
        self.simulated = simulated
        self._reading: tuple[int | None, int] = (None, 0)

    def read(self) -> tuple[int | None, int]:
        """Return the time, None before the first, and the progress: all its moves forward."""
        return self._reading if self.simulated else (time.time_ns(), time.monotonic_ns())

    def set(self, time_ns: int) -> int | None:
        """Move the simulated clock, and return where it was."""
        old, progress = self._reading
        self._reading = (time_ns, progress + (0 if old is None else max(0, time_ns - old)))
        return old
