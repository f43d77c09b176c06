"""What a user says about where a source is: its start pose and its offset."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core import Floats, Settings, Snapshot, SourceError, wrapped
from ._geometry import is_finite

Numbers = tuple[float, ...]


@dataclass(frozen=True)
class Adjustment:
    start: Numbers | None = None  # x, y, z and yaw of the source's zero in the world
    offset: Numbers | None = None  # forward, left and up from the source's reference point

    def __bool__(self) -> bool:
        return bool(self.start or self.offset)

    def poses(self, poses: Floats) -> Floats:
        if not self:
            return poses
        x, y, z, yaw, speed, rate = poses.T
        with np.errstate(over="ignore", invalid="ignore"):
            if self.offset:
                forward, left, up = self.offset
                east, north = _turned(forward, left, yaw)
                x, y, z, speed = x + east, y + north, z + up, speed - rate * left
            if self.start:
                east, north = _turned(x, y, self.start[3])
                x, y, z = east + self.start[0], north + self.start[1], z + self.start[2]
                yaw = wrapped(yaw + self.start[3])
        return np.column_stack((x, y, z, yaw, speed, rate))

    def snapshot(self, snapshot: Snapshot) -> Snapshot:
        return snapshot.with_poses(self.poses(snapshot.poses)) if self else snapshot


class Adjustments:
    """Each entry is NAME=NUMBERS, where NAME is a vehicle's id or a topic; or NUMBERS, for all."""

    def __init__(self, start_poses: Sequence[str] = (), offsets: Sequence[str] = ()) -> None:
        self._starts = _by_name(start_poses, "start pose", "x,y,yaw or x,y,z,yaw", (3, 4))
        self._offsets = _by_name(offsets, "offset", "forward,left or forward,left,up", (2, 3))
        for name, start in self._starts.items():
            if abs(start[-1]) > math.tau + 0.01:
                raise SourceError(f"a start pose has the yaw {start[-1]:g}; give it in radians")
            self._starts[name] = (*start[:2], start[2] if len(start) == 4 else 0.0, start[-1])
        self.unused = (self._starts.keys() | self._offsets.keys()) - {""}

    def of(self, *names: str) -> Adjustment:
        """Return the adjustment of a source that goes by these names, the closest first."""
        keys = [*(name.lstrip("/") for name in names if name), ""]
        self.unused = self.unused.difference(keys)
        start, offset = (
            next((table[key] for key in keys if key in table), None)
            for table in (self._starts, self._offsets)
        )
        return Adjustment(start, offset and (*offset, 0.0)[:3])

    def check(self) -> None:
        if problem := self.problem():
            raise SourceError(problem)

    def problem(self) -> str:
        """Return what to say about entries that no source has taken, if there are any."""
        if not self.unused:
            return ""
        return (
            f"a start pose or an offset is for {', '.join(map(repr, sorted(self.unused)))}, but no"
            " source has that name. Name a topic, or the id of a vehicle that is not in a list"
        )


def vehicle_adjustments(settings: Settings, vehicles: Sequence[str]) -> list[Adjustment]:
    """Return the adjustment of each vehicle of a trace, and refuse one for any other name."""
    adjustments = Adjustments(settings.start_poses, settings.offsets)
    found = [adjustments.of(vehicle) for vehicle in vehicles]
    adjustments.check()
    return found


def _turned(x: Any, y: Any, angle: Any) -> tuple[Any, Any]:
    cosine, sine = np.cos(angle), np.sin(angle)
    return x * cosine - y * sine, x * sine + y * cosine


def _by_name(
    entries: Sequence[str], what: str, form: str, counts: Sequence[int]
) -> dict[str, Numbers]:
    table = {}
    for entry in entries:
        name, _, numbers = entry.rpartition("=")
        if (name := name.strip().lstrip("/")) in table:
            raise SourceError(f"the {what} of {name or 'all sources'} is given twice")
        table[name] = parse_numbers(numbers, what, form, counts)
    return table


def parse_numbers(text: str, what: str, form: str, counts: Sequence[int]) -> Numbers:
    try:
        numbers = tuple(map(float, text.split(",")))
    except ValueError:
        numbers = ()
    if len(numbers) not in counts or not is_finite(numbers):
        raise SourceError(f"the {what} {text!r} must be the numbers {form}")
    return numbers
