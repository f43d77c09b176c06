"""The ROS clock, as the time modes see it."""

from __future__ import annotations

import time
from collections import deque

# A stamp further than this from the ROS clock was taken from some other clock.
FOREIGN_NS = 60_000_000_000


class RosClock:
    """Wall time, or with `simulated`, whatever set() was last given."""

    def __init__(self, *, simulated: bool) -> None:
        self.simulated = simulated
        self._reading: tuple[int | None, int] = (None, 0)
        # The least of its last moves, since DDS may drop messages. None on the wall clock.
        self.tick_ns: int | None = None
        self._moves_ns: deque[int] = deque(maxlen=16)

    def read(self) -> tuple[int | None, int]:
        """Return the time, None before the first, and the progress: all its moves forward."""
        return self._reading if self.simulated else (time.time_ns(), time.monotonic_ns())

    def set(self, time_ns: int) -> int | None:
        """Move the simulated clock, and return where it was."""
        old, progress = self._reading
        if old is not None and time_ns > old:
            progress += time_ns - old
            self._moves_ns.append(time_ns - old)
            self.tick_ns = min(self._moves_ns)
        self._reading = (time_ns, progress)
        return old
