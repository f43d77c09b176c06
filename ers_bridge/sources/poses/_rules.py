"""The rules of time that live topics and files share: order, jumps, silence and old poses."""

from typing import Any

import numpy as np

from ...core import SPEED, YAW, YAW_RATE, Counters, Snapshot, X, Y, wrapped

# A stamp that goes back by more than this is a jump in time. One that goes back less is just late.
JUMP_NS = 1_000_000_000
# No recording pauses for ten years, so a clock that goes forward by more was set.
LEAP_NS = 10 * 365 * 86_400 * 1_000_000_000


def is_jump(newest_ns: int, stamp_ns: int) -> bool:
    return stamp_ns < newest_ns - JUMP_NS


def is_stale(silent_ns: int, timeout: float) -> bool:
    """Tell whether a source's vehicles have left after this silence."""
    return timeout > 0 and silent_ns >= stale_after_ns(timeout)


def stale_after_ns(timeout: float) -> int:
    return round(timeout * 1e9) + 1


class StampOrder:
    """Follows one source's stamps in the order of their arrival, and counts those that go back.

    `if_late` and `if_jump` tell the user what follows. With no `if_late`, that draws no warning.
    """

    def __init__(self, counters: Counters, if_late: str, if_jump: str) -> None:
        self.newest_ns = 0
        self._counters = counters
        self._if_late, self._if_jump = if_late, if_jump

    def is_late(self, stamp_ns: int) -> bool:
        """Take in a stamp, and tell whether a newer one has overtaken it. Zero is no stamp."""
        if 0 < stamp_ns < self.newest_ns:
            text = f"its stamps go back from {self.newest_ns / 1e9:.3f} s to {stamp_ns / 1e9:.3f} s"
            if not is_jump(self.newest_ns, stamp_ns):
                self._counters.add("out_of_order", self._if_late and f"{text}. {self._if_late}")
                return True
            self._counters.add("stamp_went_back", f"{text}. {self._if_jump}")
        self.newest_ns = stamp_ns or self.newest_ns
        return False


def dead_reckoned(snapshot: Snapshot, seconds: Any) -> Snapshot:
    """Return the poses after so long at constant speed and yaw rate. The stamp stays."""
    if not np.any(seconds):
        return snapshot
    poses = snapshot.poses.copy()
    with np.errstate(over="ignore", invalid="ignore"):
        turn = poses[:, YAW_RATE] * seconds
        # The chord of the arc, in a form that holds for a straight line too.
        chord = poses[:, SPEED] * seconds * np.sinc(turn / (2 * np.pi))
        direction = poses[:, YAW] + turn / 2
        poses[:, X] += chord * np.cos(direction)
        poses[:, Y] += chord * np.sin(direction)
        poses[:, YAW] = wrapped(poses[:, YAW] + turn)
    return snapshot.with_poses(poses)
