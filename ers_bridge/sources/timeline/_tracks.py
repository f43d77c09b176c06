"""Applies the rules on poses to a file's samples, in three passes over blocks on disk.

The first measures each vehicle's sampling. The second derives its motion, as a live node does.
The third goes backwards, and tells each sample what follows it.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ...core import Counters, Settings, with_progress, wrapped
from ..poses import (
    POSE,
    TWIST,
    Adjustment,
    Block,
    Column,
    Motion,
    Plausibility,
    PoseWarnings,
    SamplingIntervals,
    TrackState,
    stale_after_ns,
    taken,
)
from ._blocks import BlockFile, by_time
from ._samples import Samples
from ._timeline import MILLISECOND_NS

NO_STAMP = -(2**62)


def are_gaps(sampling: SamplingIntervals, intervals_ns: Column, settings: Settings) -> Column:
    if settings.stale_timeout:
        return intervals_ns >= stale_after_ns(settings.stale_timeout)
    gaps: Column = sampling.is_gap(intervals_ns, counted=True)
    return gaps


class Tracks:
    """Each vehicle's samples with their derived motion. `tidy` may change or drop samples first.

    `list_stamps` are given for a source of lists, whose vehicles leave if a list lacks them.
    With `waypoints`, vehicles go straight from sample to sample, however long that takes.
    """

    def __init__(
        self,
        samples: Samples,
        counters: Counters,
        settings: Settings,
        *,
        tidy: Callable[[Block], Block] = lambda block: block,
        list_stamps: Column | None = None,
        waypoints: bool = False,
    ) -> None:
        self.counters, self.settings, self.waypoints = counters, settings, waypoints
        self.samples, self.check = samples, Plausibility()
        self.jumps = self.stamps = 0
        self.in_whole_ms = True
        self._list_stamps, self._skew = list_stamps, 0.0
        self._motion, self._totals = Motion(settings), TrackState()
        with np.errstate(all="ignore"):
            measured = self._measured(tidy)
            self.ids, self.types = list(samples.ids), list(samples.types)
            self.is_empty = not len(measured)
            if self.is_empty:
                return
            self.first_ns, self.last_ns = measured.extents[0][0], measured.extents[-1][1]
            self._warnings = PoseWarnings(self.first_ns)
            if list_stamps is not None:
                intervals_ns = np.diff(list_stamps)
                self.list_gaps = are_gaps(
                    SamplingIntervals.of_all(intervals_ns), intervals_ns, settings
                )
            self._derived = self._derive(measured)

    @property
    def intervals_ns(self) -> Column:
        """Each vehicle's mean interval, without its gaps; 0 if it has none."""
        self._totals.begin(np.arange(len(self.ids)))
        total_ns, count = (self._totals.kept(name, 0) for name in ("stay_ns", "stay_count"))
        intervals_ns: Column = total_ns // np.maximum(count, 1)
        return intervals_ns[: len(self.ids)]

    def turn_to_true_north(self) -> list[tuple[str, str]]:
        """Correct yaws that count from a projection's grid, and return a fact for `info`."""
        self._skew = self.check.skew
        text = f"turned by {np.degrees(self._skew):.2f}°, from the grid's north to true north"
        return [("yaw", text)] if self._skew else []

    def finished(self, adjustments: Sequence[Adjustment]) -> BlockFile:
        """Return the blocks, last first, each sorted by time. Call it once.

        `adjustments` has one for each vehicle. A row holds until the stamp in `until`. It `joins`
        or `ends` a stay, or both. One that `interpolates` moves towards `next_x` and so on.
        """
        state, done = TrackState(), BlockFile()
        kinds = {adjustment: kind for kind, adjustment in enumerate(dict.fromkeys(adjustments))}
        table, kind_of = list(kinds), np.array([kinds[adjustment] for adjustment in adjustments])
        for number in with_progress(range(len(self._derived))[::-1], "linking", "blocks"):
            block = taken(self._derived[number], slice(None, None, -1))
            state.begin(block["vehicle"])
            with np.errstate(all="ignore"):
                self._link(block, state, table, kind_of[block["vehicle"]])
            block = by_time(block)
            self.stamps += 1 + int(np.count_nonzero(np.diff(block["stamp"])))
            done.append(block)
        self._derived.close()
        return done

    def _measured(self, tidy: Callable[[Block], Block]) -> BlockFile:
        state, measured = self._totals, BlockFile()
        for block in with_progress(self.samples.blocks(tidy), "sorting", "blocks"):
            stamps = block["stamp"]
            self.in_whole_ms &= not (stamps % MILLISECOND_NS).any()
            state.begin(block["vehicle"])
            block["before"] = before_ns = state.previous("stamp", stamps, NO_STAMP)
            SamplingIntervals.add_block(state, stamps - before_ns, before_ns != NO_STAMP)
            if not np.isnan(block["other_along"]).all():
                self._motion.twists.observe(block)
            measured.append(block)
        return measured

    def _derive(self, measured: BlockFile) -> BlockFile:
        derived = BlockFile()
        self._motion.twists.state.begin(np.arange(len(self.ids)))
        for block in with_progress(measured, "checking", "blocks"):
            stamps, before_ns = block["stamp"], block.pop("before")
            intervals_ns, joins = stamps - before_ns, before_ns == NO_STAMP
            self._totals.begin(block["vehicle"])
            sampling = SamplingIntervals.of(self._totals, block["vehicle"])
            if self._list_stamps is not None:
                earlier = np.searchsorted(self._list_stamps, stamps) - 1
                joins |= self._list_stamps[earlier] != before_ns
                joins |= np.append(self.list_gaps, True)[earlier]
            elif not self.waypoints:
                gaps = are_gaps(sampling, intervals_ns, self.settings) & ~joins
                self._note_gaps(block, gaps, before_ns)
                joins |= gaps
            has_yaw, has_speed = ~np.isnan(block["yaw"]), ~np.isnan(block["speed"])
            bursts = sampling.is_burst(intervals_ns) & (not self.waypoints)
            moves = self._motion.complete(block, joins, bursts)
            yaw, speed = np.where([has_yaw, has_speed], [block["yaw"], block["speed"]], np.nan)
            self.check.add(block, yaw, speed, moves)
            for rule, rows in moves.cases():
                row = rows[stamps[rows].argmin()]
                name = self.ids[block["vehicle"][row]]
                text = self._warnings.case(rule, moves, row, name, int(stamps[row]))
                self.counters.note(rule, text, len(rows))
            self.jumps += int(moves.jumps.sum())
            self._totals.add("stay_ns", intervals_ns, ~joins)
            self._totals.add("stay_count", np.ones_like(stamps), ~joins)
            kept = {name: column for name, column in block.items() if name not in TWIST}
            derived.append(kept | {"joins": moves.joins, "jumps": moves.jumps})
        measured.close()
        return derived

    def _note_gaps(self, block: Block, gaps: Column, before_ns: Column) -> None:
        if len(rows := np.flatnonzero(gaps)) and not self.settings.stale_timeout:
            row = rows[before_ns[rows].argmin()]
            seconds = (block["stamp"][row] - before_ns[row]) / 1e9
            text = self._warnings.gap(
                repr(self.ids[block["vehicle"][row]]), before_ns[row], seconds
            )
            self.counters.note("gap", text, len(rows))

    def _link(
        self, block: Block, state: TrackState, table: list[Adjustment], kinds: Column
    ) -> None:
        """The block is reversed, so that `previous` gives what follows. `kinds` index `table`."""
        stamps = block["stamp"]
        block["ends"] = ends = state.previous("joins", block["joins"], True)
        block["interpolates"] = ~ends & ~state.previous("jumps", block.pop("jumps"), False)
        next_ns = state.previous("stamp", stamps, NO_STAMP)
        timeout = self.settings.stale_timeout
        lingers_ns = np.where(next_ns != NO_STAMP, stale_after_ns(timeout), 1)
        block["until"] = np.where(ends, stamps + lingers_ns, next_ns)
        for name in POSE[3:]:
            values = state.latest(name, block[name], ends | ~np.isnan(block[name]))
            block[name] = np.where(np.isnan(values), 0.0, values)
        if self._skew:
            block["yaw"] = wrapped(block["yaw"] + self._skew)
        poses = np.column_stack([block[name] for name in POSE])
        for kind in np.unique(kinds).tolist() if any(table) else ():
            poses[kinds == kind] = table[kind].poses(poses[kinds == kind])
        for name, column in zip(POSE, np.ascontiguousarray(poses.T), strict=True):
            block[name] = column
            if self._list_stamps is None and (self.settings.interpolate or self.waypoints):
                following = state.previous(f"next {name}", column)
                block[f"next_{name}"] = np.where(block["interpolates"], following, column)
        if self._list_stamps is None:
            self._note_lone_samples(block)

    def _note_lone_samples(self, block: Block) -> None:
        """Warn of stays of one sample, but not at the file's ends, where vehicles are cut off."""
        stamps = block["stamp"]
        lone = block["joins"] & block["ends"] & (stamps > self.first_ns) & (stamps < self.last_ns)
        if len(rows := np.flatnonzero(lone)):
            row = rows[stamps[rows].argmin()]
            self.counters.note(
                "lone_sample",
                f"{self.ids[block['vehicle'][row]]!r} has a single sample at"
                f" {self._warnings.time(stamps[row])}, so it is there for one step only. A unit"
                " that stays belongs under `fixed` in a scenario",
                len(rows),
            )
