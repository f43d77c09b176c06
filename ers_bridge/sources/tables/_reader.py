"""Reads a table, whose rows may come in any order, into a timeline."""

import re
from pathlib import Path

import numpy as np

from ...bags import natural_order
from ...core import Counters, Settings, SourceError, with_progress, wrapped
from ..poses import (
    MAP,
    TWIST,
    Block,
    EnuFrame,
    far_from_origin,
    taken,
    vehicle_adjustments,
    zero_is_a_place,
)
from ..timeline import Contents, Persons, Samples, Tracks, Trajectories
from ._batch import BatchReader
from ._columns import folded, squeezed
from ._layouts import gives_fronts, track_classes
from ._rejects import Rejects
from ._runs import first_lines
from ._table import Table
from ._unit_checks import refuse_misreading, warn_of_misreading

# What a spreadsheet calls its last row, or the row below a group.
_SUMMARY = re.compile(
    r"(.* )?((sub|grand ?)?totals?|sum|summe|gesamt(ergebnis)?|ergebnis|average|mean|mittelwert)"
    r"( .*|:)?"
)
_SHARE_OF_MIXED_RUNS = 0.05
_VELOCITY = {"speed", "across"}


def read_table(path: Path, table: Table, settings: Settings, name: str = "") -> Contents:
    """Read a table's vehicles. `name` is that of the format, if it is no plain table."""
    if settings.times == "record":
        raise SourceError("--times record is for bags")
    reader = _Reader(path, table, settings)
    if "run" not in table.columns and (settings.run > 1 or reader.looks_mixed):
        lines = first_lines(BatchReader(table, Samples(), Rejects(), "auto").blocks())
        reader = _Reader(path, table, settings, lines) if lines else reader
    contents = reader.contents()
    contents.facts[:0] = [("reading", name)] if name else _column_facts(table)
    contents.gives_fronts = gives_fronts(set(map(squeezed, table.header)))
    return contents


class _Reader:
    """Reads one run of a table. `run_lines` has each run's first line, if no column names them."""

    def __init__(
        self, path: Path, table: Table, settings: Settings, run_lines: list[int] | None = None
    ) -> None:
        self._table, self._settings, self._run_lines = table, settings, run_lines
        self._counters, self._enu = Counters(str(path)), EnuFrame(settings.origin)
        self._samples, self._rejects = Samples(), Rejects(table.place)
        self._batches = BatchReader(table, self._samples, self._rejects, settings.twist_frame)
        if "type" not in table.columns and "type" not in table.given:
            self._batches.classes = track_classes(path)
        if self._enu.given and not self._batches.geodetic:
            raise SourceError("--origin is for latitudes and longitudes, but the file has x and y")
        compass = table.columns.get("compass")
        # SUMO's angles count from the north of its projection.
        self._has_grid_north = compass and compass.unit and squeezed(compass.name).endswith("angle")
        self._has_z = self._has_speed = False
        self._farthest = 0.0
        self._kept = 0
        self._counts = np.zeros(0, np.int64)  # each vehicle's rows
        self._fill()
        self._persons = Persons(self._samples, self._counters, settings)
        if settings.times == "mended":
            self._samples.clock.settle(self._counters)
        ids = list(self._samples.ids)
        self._ranks = np.argsort(sorted(range(len(ids)), key=lambda n: natural_order(ids[n])))
        lone = np.flatnonzero(self._counts == 1).tolist()
        self._summaries = [n for n in lone if _SUMMARY.fullmatch(folded(ids[n])) and len(ids) > 1]
        self._has_zero = zero_is_a_place(self._enu, self._farthest)
        self._present = np.zeros(len(ids), bool)
        self._tracks = Tracks(self._samples, self._counters, settings, tidy=self._tidied)

    @property
    def looks_mixed(self) -> bool:
        faults = self._samples.repeats + self._tracks.jumps
        return faults > max(2, _SHARE_OF_MIXED_RUNS * self._samples.count)

    def contents(self) -> Contents:
        settings, tracks, counters = self._settings, self._tracks, self._counters
        vehicles = [name for name, there in zip(tracks.ids, self._present, strict=True) if there]
        self._check_rows(set(vehicles))
        adjustments = vehicle_adjustments(settings, tracks.ids)
        self._batches.times.check(tracks.first_ns, tracks.last_ns)
        refuse_misreading(self._batches, tracks.check)
        facts = [("origin", str(self._enu))] if self._batches.geodetic else []
        facts += tracks.turn_to_true_north() if facts and self._has_grid_north else []
        timeline = Trajectories(tracks, settings.frame or MAP, adjustments, self._ranks)
        single_samples = not timeline.interval_ns and tracks.first_ns < tracks.last_ns
        warn_of_misreading(counters, self._batches, tracks.check, timeline.interval_ns)
        self._batches.ids.warn(counters, vehicles, single_samples=single_samples)
        return Contents([timeline], facts)

    def _fill(self) -> None:
        for block in with_progress(self._batches.blocks(), "reading", "batches"):
            runs = block.pop("run") + 1
            if self._run_lines:
                runs = np.searchsorted(self._run_lines, block["line"], "right")
            if not (runs == self._settings.run).all():
                block = taken(block, runs == self._settings.run)
            self._has_z |= not np.isnan(block["z"]).all()
            self._has_speed |= any((abs(block[n]) > 0).any() for n in block.keys() & _VELOCITY)
            self._farthest = np.abs([block["x"], block["y"]]).max(initial=self._farthest)
            counts = np.bincount(block["vehicle"], minlength=len(self._samples.ids))
            counts[: len(self._counts)] += self._counts
            self._counts = counts
            self._samples.add(block)

    def _tidied(self, block: Block) -> Block:
        """Leave out what only the whole file shows to be unusable, and go over to metres."""
        block = self._persons.on_foot(block)
        if self._summaries:
            rows = np.isin(block["vehicle"], self._summaries)
            block = self._without(block, rows, "it is a spreadsheet's summary, and no vehicle")
        if self._batches.geodetic and not self._has_zero:
            zeros = (block["x"] == 0) & (block["y"] == 0)
            self._batches.no_fixes += int(zeros.sum())
            block = taken(block, ~zeros)
        if self._has_z and (self._table.separator or not self._batches.geodetic):
            name = self._table.columns["z"].name
            reason = f"the column {name!r} is empty. To do without it, give --column z="
            block = self._without(block, np.isnan(block["z"]), reason)
        if self._batches.is_twist and not self._has_speed:  # its publisher never fills it in
            block |= dict.fromkeys(("speed", *TWIST), np.full(len(block["x"]), np.nan))
        self._kept += len(block["x"])
        self._present[block["vehicle"]] = True
        if self._batches.geodetic:
            return self._in_metres(block) if len(block["x"]) else block
        return block if self._has_z else block | {"z": np.zeros(len(block["x"]))}

    def _without(self, block: Block, rows: np.ndarray, reason: str) -> Block:
        if not rows.any():
            return block
        ids = list(self._samples.ids)
        vehicles = [ids[number] for number in block["vehicle"][rows].tolist()]
        self._rejects.add(int(block["line"][rows].min()), reason, len(vehicles), vehicles)
        return taken(block, ~rows)

    def _in_metres(self, block: Block) -> Block:
        fixes = np.array([block[axis] for axis in "xyz"])
        if len(self._enu.origin) < 3:
            order = np.lexsort((self._ranks[block["vehicle"]], block["stamp"]))
            for row in (order[0], order[np.isfinite(block["z"][order]).argmax()]):
                self._enu.settle(*fixes[:, row].tolist())
        if warning := far_from_origin(self._enu, *fixes[:2, 0]):
            self._counters.note("far_fix", warning)
        block = block | dict(zip("xyz", self._enu.local(*fixes), strict=True))
        turn = self._enu.convergence(fixes[0], fixes[1], block["x"], block["y"])
        if not self._has_grid_north:
            block["yaw"] = np.where(turn == 0, block["yaw"], wrapped(block["yaw"] + turn))
        return block

    def _check_rows(self, vehicles: set[str]) -> None:
        samples, batches, counters = self._samples, self._batches, self._counters
        place, wanted = self._table.place, self._settings.run
        runs = [f"from {place} {line or 1}" for line in self._run_lines or ()]
        runs = runs or [repr(name) for name in batches.runs]
        listed = ", ".join(f"{number} is {run}" for number, run in enumerate(runs[:8], 1))
        if wanted > max(1, len(runs)):
            raise SourceError(f"--run {wanted}: it has only {max(1, len(runs))}")
        if len(runs) > 1:
            text = f"it has {len(runs)} runs, and run {wanted} is read. --run picks another"
            counters.note("other_run", f"{text}: {listed}", len(runs) - 1)
        if repeat := samples.first_repeat:
            hint = "" if "id" in self._table.columns else ". Name the ids with --column id=NAME"
            text = f"{place} {repeat.kept_line} gives another row for {repeat.vehicle!r}"
            self._rejects.add(repeat.line, f"{text} at that time{hint}", samples.repeats)
        self._rejects.check(self._kept - samples.repeats, counters, self._settings, vehicles)
        if batches.containers:
            counters.note("container", "containers are left out", batches.containers)
        no_fixes = f"{batches.no_fixes} rows have no fix, or the latitude and longitude 0"
        if batches.no_fixes:
            text = f"{no_fixes}, and are left out. With --origin 0,0 that is a position"
            counters.note("no_fix", text, batches.no_fixes)
        if self._tracks.is_empty:
            cause = f": {no_fixes}" if batches.no_fixes else ""
            raise SourceError(f"it has no rows of vehicles{cause}")


def _column_facts(table: Table) -> list[tuple[str, str]]:
    used = sorted(table.columns.items(), key=lambda pair: pair[1].index)
    named = [f"{role}={c.name}:{c.unit}" if c.unit else f"{role}={c.name}" for role, c in used]
    indexes = {column.index for _, column in used}
    rest = [name for index, name in enumerate(table.header) if name and index not in indexes]
    facts = {"columns": named, "not used": rest}
    return [(label, ", ".join(names)) for label, names in facts.items() if names]
