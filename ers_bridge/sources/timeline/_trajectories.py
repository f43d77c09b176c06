"""A timeline of vehicles that each have their own samples."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core import YAW, Settings, Snapshot, screened, texts
from ...engine import Waiting
from ..poses import POSE, SIZE, Adjustment, Block, Column, taken
from ._blocks import joined
from ._overlap import Extent
from ._timeline import SEEKING, Cursor, Survey, interpolated, is_interpolated, usual_interval
from ._tracks import Tracks

_LONE_NS = 100_000_000  # how long a single sample lasts if no vehicle has two
# A single sample that no step has met is given to the next step, unless that is later than this.
_LONE_SAMPLE_WAITS_NS = 10_000_000_000
_NEXT = tuple(f"next_{name}" for name in POSE)
_INTEGERS = ("stamp", "until", "rank", "vehicle", "type", "ends", "lone")
_UNTIL, _RANK, _ENDS = map(_INTEGERS.index, ("until", "rank", "ends"))


class Trajectories:
    """The timeline of some tracks. `ranks` has each vehicle's place in a snapshot."""

    def __init__(
        self,
        tracks: Tracks,
        frame: str,
        adjustments: Sequence[Adjustment],
        ranks: Column | None = None,
    ) -> None:
        self.counters, self.frame = tracks.counters, frame
        self.ranks = np.arange(len(tracks.ids)) if ranks is None else ranks
        self.first_ns, self.last_ns = tracks.first_ns, tracks.last_ns
        self.continuous, self._names = tracks.waypoints, tracks.ids
        self.ids, self.types = texts(tracks.ids), texts(tracks.types)
        self.intervals_ns = tracks.intervals_ns
        self.interval_ns = usual_interval(self.intervals_ns.tolist())
        self._blocks = tracks.finished(adjustments)
        self.stamps, self.in_whole_ms = tracks.stamps, tracks.in_whole_ms

    def interpolates(self, settings: Settings) -> bool:
        return bool(self._interpolated(settings).any())

    def cursor(self, settings: Settings, slack_ns: int = 0) -> Cursor:
        # A vehicle's last sample must still meet its step, from up to `slack_ns` on either side.
        linger_ns = 2 * slack_ns if settings.interpolate == "auto" else 0
        return _TrajectoryCursor(self, self._interpolated(settings), slack_ns, linger_ns)

    def _interpolated(self, settings: Settings) -> Column:
        """Tell for each vehicle whether it moves between its samples."""
        found: Column = is_interpolated(self.intervals_ns, settings) | self.continuous
        return found

    def blocks(self) -> Iterator[Block]:
        return map(self._blocks.__getitem__, range(len(self._blocks))[::-1])

    def survey(self, first_ns: int, last_ns: int, settings: Settings) -> Iterator[Survey]:
        names = [POSE[:3], _NEXT[:3]] if self.interpolates(settings) else [POSE[:3]]
        for block in self.blocks():
            if block["stamp"][0] > last_ns:
                return
            stamps, until_ns = block["stamp"], block["until"]
            rows = (stamps <= last_ns) & (until_ns > first_ns)
            places = np.vstack([np.column_stack([block[n][rows] for n in xyz]) for xyz in names])
            joins = rows & (block["joins"] | (stamps <= first_ns))
            ids = self.ids[block["vehicle"][joins]]
            yield Survey(self.frame, ids, places, stamps[joins], until_ns[rows & block["ends"]])

    def extents(self) -> dict[str, Extent]:
        """Return each vehicle's extent, by its id."""
        found: dict[str, Extent] = {}
        for block in self.blocks():
            rows = block["joins"] | block["ends"]
            columns = (block[name][rows].tolist() for name in ("vehicle", "stamp", "x", "y"))
            for vehicle, stamp_ns, x, y in zip(*columns, strict=True):
                name = self._names[vehicle]
                first = found.get(name, Extent(stamp_ns, stamp_ns, name, [x, y]))
                found[name] = first._replace(last_ns=stamp_ns)
        return found


class _TrajectoryCursor:
    """Holds the rows that are current, as a table of integers and one of numbers."""

    def __init__(
        self, timeline: Trajectories, is_moved: Column, slack_ns: int, linger_ns: int
    ) -> None:
        self._timeline, self._slack_ns, self._linger_ns = timeline, slack_ns, linger_ns
        self._is_moved = is_moved  # by vehicle: whether it is interpolated
        self._interpolate = bool(is_moved.any())
        self._blocks = map(self._tables, timeline.blocks())
        self._ahead: Block | None = next(self._blocks)
        self._rows = taken(self._ahead, slice(0))
        self._time_ns: int | None = None
        self._current: Snapshot | None = None

    def _tables(self, block: Block) -> Block:
        numbers = (*POSE, *SIZE, *_NEXT) if self._interpolate else (*POSE, *SIZE)
        block["rank"] = self._timeline.ranks[block["vehicle"]]
        block["until"] = block["until"] + np.where(block["ends"], self._linger_ns, 0)
        block["lone"] = block["joins"] & block["ends"]
        return {
            "stamp": block["stamp"],
            "integers": np.column_stack([block[name] for name in _INTEGERS]),
            "numbers": np.column_stack([block[name] for name in numbers]),
        }

    @property
    def next_ns(self) -> int | None:
        """The next sample's stamp, or a departure's if no sample follows in the usual interval."""
        timeline, integers = self._timeline, self._rows["integers"]
        found = [] if self._ahead is None else [int(self._ahead["stamp"][0])]
        ending = integers[integers[:, _ENDS] != 0]
        sample_ns = min(found, default=2**63)
        for stamp_ns, until_ns, _, vehicle, *_ in ending.tolist():
            usual_ns = int(timeline.intervals_ns[vehicle] or timeline.interval_ns) or _LONE_NS
            if until_ns > stamp_ns + 1:
                found.append(until_ns)
            elif sample_ns > stamp_ns + usual_ns * 3 // 2:
                found.append(stamp_ns + usual_ns)
        return min(
            (ns for ns in found if self._time_ns is None or ns > self._time_ns), default=None
        )

    def at(self, time_ns: int, waiting: Waiting) -> Snapshot | None:
        if time_ns == self._time_ns:
            return self._current
        waits_ns = 0 if self._time_ns is None else _LONE_SAMPLE_WAITS_NS
        self._time_ns = time_ns
        holds = self._rows["integers"][:, _UNTIL] > time_ns
        parts = [self._rows if holds.all() else taken(self._rows, holds)]
        while self._ahead is not None and self._ahead["stamp"][0] <= time_ns:
            count = int(self._ahead["stamp"].searchsorted(time_ns, "right"))
            due = taken(self._ahead, slice(count))
            _, until_ns, *_, lone = due["integers"].T
            parts.append(taken(due, until_ns + lone * waits_ns > time_ns))
            self._ahead = taken(self._ahead, slice(count, None))
            if not len(self._ahead["stamp"]):
                self._ahead = next(self._blocks, None)
                if len(parts) > 2:
                    waiting(SEEKING)
        if len(parts) > 1 or parts[0] is not self._rows or (self._interpolate and holds.size):
            rows = joined(parts)
            # Of a lone sample and a later stay of its vehicle, the later counts.
            lasts = np.unique(rows["integers"][::-1, _RANK], return_index=True)[1]
            self._rows = taken(rows, len(rows["stamp"]) - 1 - lasts)
            self._current = self._snapshot(time_ns)
        return self._current

    def close(self) -> None:
        self._ahead = None

    def _snapshot(self, time_ns: int) -> Snapshot:
        timeline, numbers = self._timeline, self._rows["numbers"]
        stamps, until_ns, _, vehicles, types, *_ = self._rows["integers"].T
        poses = numbers[:, :6].copy()
        if self._interpolate:
            moved_ns = np.maximum(stamps, time_ns - self._slack_ns)
            moved_ns = np.where(self._is_moved[vehicles], moved_ns, stamps)
            poses = interpolated(poses, numbers[:, 9:], (moved_ns - stamps) / (until_ns - stamps))
            stamps = moved_ns
            if timeline.continuous:
                poses[:, YAW:] = numbers[:, YAW:6]  # they turn at a waypoint, not on the way to it
        stamp_ns, sizes = int(stamps.min(initial=time_ns)), numbers[:, 6:9].astype(np.float32)
        ids, kinds = timeline.ids[vehicles], timeline.types[types]
        snapshot = Snapshot(stamp_ns, timeline.frame, ids, kinds, poses, sizes)
        return screened(snapshot, timeline.counters)
