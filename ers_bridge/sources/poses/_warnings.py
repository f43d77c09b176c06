"""What each rule on poses tells the user: the vehicle, the time, and the setting for it."""

import math

from ...core import SETTINGS
from ._motion import Moves


class PoseWarnings:
    """The texts of the warnings. Given a file's start they name flags, or else ROS parameters."""

    def __init__(self, start_ns: int | None = None) -> None:
        self._start_ns = start_ns

    def setting(self, name: str) -> str:
        return f"the parameter {name}" if self._start_ns is None else SETTINGS[name].option

    def time(self, stamp_ns: int) -> str:
        text = f"the time {stamp_ns / 1e9:.3f} s"
        if not self._start_ns:
            return text
        return f"{text} ({(stamp_ns - self._start_ns) / 1e9:.3f} s after the start)"

    def case(self, rule: str, moves: Moves, row: int, vehicle: str, stamp_ns: int) -> str:
        """Describe one of Moves.cases()."""
        if rule == "jump":
            way = math.hypot(moves.east[row], moves.north[row])
            return self.jump(vehicle, stamp_ns, way, moves.seconds[row])
        if rule == "burst":
            return self.burst(vehicle, stamp_ns)
        return (
            f"the positions of {vehicle!r} follow its twist only if the child's frame and the"
            f" world's are exchanged, so it is read that way from {self.time(stamp_ns)} on. To"
            f" name the frame, set {self.setting('twist_frame')} to child or world"
        )

    def jump(self, vehicle: str, stamp_ns: int, way: float, seconds: float) -> str:
        return (
            f"{vehicle!r} moves {way:.4g} m in {seconds:g} s, at {self.time(stamp_ns)}. That is"
            " taken as a jump: the position follows, but nothing is derived or interpolated across"
            f" it. If it is motion, raise {self.setting('min_jump')}"
        )

    def burst(self, vehicle: str, stamp_ns: int) -> str:
        return (
            f"{vehicle!r} has samples with nearly equal stamps at {self.time(stamp_ns)}, so its"
            " speed is derived from before that burst. Stamp poses when they are measured"
        )

    def gap(self, who: str, stamp_ns: int, seconds: float) -> str:
        return (
            f"{who} is silent for {seconds:.4g} s after {self.time(stamp_ns)}, far longer than"
            f" usual, and so leaves until its next sample. {self.setting('stale_timeout')} sets"
            " how long it stays"
        )
