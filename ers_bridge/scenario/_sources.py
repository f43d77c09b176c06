"""Merges a scenario's sources and fixed units into one world."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..core import EMPTY, Counters, Finding, Floats, Snapshot, SourceError, is_inside, log, merged
from ..engine import Feed, Run, StepInput, Waiting
from ..ers import seconds
from ..radio import Packet, Reception
from ..sources.timeline import PERSON, Extent, Source, SourceSummary, first_place, warn_if_apart
from ._document import ScenarioError
from ._inputs import Inputs
from ._keys import FixedUnit
from ._scenario import Scenario, SourceEntry


@dataclass(frozen=True)
class _Opened:
    entry: SourceEntry
    source: Source

    @property
    def start_ns(self) -> int:
        return seconds(self.entry.keys.starts_at_s or 0)

    @property
    def end_ns(self) -> int:
        return self.start_ns + self.source.duration_ns

    @property
    def is_still(self) -> bool:
        """The vehicles of a source of one moment stand to the run's end, or for its duration."""
        return self.source.is_still and self.source.settings.duration is None


class Sources:
    """`origin` is the world's zero on the earth, if a source is in degrees."""

    def __init__(self, scenario: Scenario, inputs: Inputs) -> None:
        self._inputs, self._timestep = inputs, scenario.settings.timestep
        entries, self._fixed = scenario.sources, scenario.fixed
        origins = (scenario.keys.origin, *(one.settings.origin for one in entries))
        self.origin = next(filter(None, origins), "")
        self._opened = [self._open(entry) for entry in entries]
        last_ns = max((one.end_ns for one in self._opened), default=0)
        duration_s = scenario.keys.duration_s
        self.duration_ns = last_ns if duration_s is None else seconds(duration_s)
        if not self.duration_ns:
            raise ScenarioError(
                "the source is of one moment only; give duration_s or --duration for its length"
            )
        moving = self._opened and not any(one.is_still for one in self._opened)
        if moving and self.duration_ns > last_ns + seconds(scenario.settings.timestep):
            log.warning(
                "duration_s is %g, but the sources end at %g s, and their vehicles leave then",
                *(self.duration_ns / 1e9, last_ns / 1e9),
            )
        for one in self._opened:
            if one.start_ns > self.duration_ns:
                log.warning("%s starts after the run's end", one.entry.keys.path)
        if len(self._opened) > 1:
            self._warn_of_misfits(seconds(scenario.settings.timestep))

    @property
    def entries(self) -> list[SourceEntry]:
        """The sources as they were read, each with the origin that it got."""
        return [one.entry for one in self._opened]

    @property
    def stamp_ns(self) -> int:
        """The first source's stamp at simulated time 0."""
        return next((one.source.start_ns - one.start_ns for one in self._opened), 0)

    @property
    def unequipped_types(self) -> list[str]:
        return [PERSON] if any(entry.settings.persons == "auto" for entry in self.entries) else []

    def findings(self) -> list[Finding]:
        return [found for one in self._opened for found in one.source.contents.findings()]

    def feed(self, run: Run) -> Feed:
        return _MergedFeed([_Part(one, run) for one in self._opened], fixed_snapshot(self._fixed))

    def bounds(self) -> Floats | None:
        """Return the least and the greatest x, y and z. This goes through the sources once."""
        corners = fixed_snapshot(self._fixed).poses[:, :3]
        for one in self._opened:
            with suppress(SourceError):  # it has no vehicle in the run's time
                found = SourceSummary.of(one.source, max(1, self.duration_ns - one.start_ns))
                corners = np.vstack([corners, found.low, found.high])
        return _corners(corners) if len(corners) else None

    def _open(self, entry: SourceEntry) -> _Opened:
        """Sources in degrees share one origin, or each would start at the same place."""
        source = self._inputs.source(entry.keys.path, entry.settings)
        if (origin := dict(source.contents.facts).get("origin")) and not entry.settings.origin:
            self.origin = self.origin or origin
            entry = replace(entry, settings=replace(entry.settings, origin=self.origin))
            if origin != self.origin:
                source = self._inputs.source(entry.keys.path, entry.settings)
        return _Opened(entry, source.at_timestep(self._timestep))

    def _warn_of_misfits(self, timestep_ns: int) -> None:
        extents = [
            Extent(
                one.start_ns,
                self.duration_ns if one.is_still else one.end_ns,
                one.entry.keys.path,
                first_place(one.source.contents.timelines[0]),
            )
            for one in self._opened
        ]
        warn_if_apart(extents, "starts_at_s shifts one", "start_pose moves one")
        stamps = sorted(
            (one.source.start_ns, one.entry.keys.path)
            for one in self._opened
            if one.entry.keys.starts_at_s is None and not one.source.is_still
        )
        if stamps and (apart_ns := stamps[-1][0] - stamps[0][0]) > timestep_ns:
            log.warning(
                "by their stamps, %s starts %.9g s after %s, but here both start at 0 and so"
                " overlap in another way. Give starts_at_s to say which is meant",
                *(stamps[-1][1], apart_ns / 1e9, stamps[0][1]),
            )


class _Part:
    """One source's vehicles and packets, in the scenario's time and with its ids."""

    def __init__(self, opened: _Opened, run: Run) -> None:
        self._keys = opened.entry.keys
        self.name = self._keys.path
        self._start_ns, self._slack_ns = opened.start_ns, run.grid.slack_ns
        self._stays, self._is_still = opened.is_still, opened.source.is_still
        self.feed = opened.source.feed(
            True, run.grid.slack_ns, run.packets_early_ns, knows_persons=True
        )
        self._raw = self._cropped = EMPTY

    def step(self, time_ns: int, waiting: Waiting) -> tuple[Snapshot, int | None, list[Packet]]:
        """Return the vehicles, the age of their poses, and the packets up to the next step."""
        if time_ns + self._slack_ns < self._start_ns:
            return EMPTY, None, []
        given = self.feed.step(max(0, time_ns - self._start_ns), (), waiting)
        prefix = self._keys.id_prefix
        packets = [
            one._replace(
                made_ns=one.made_ns + self._start_ns,
                sender=prefix + one.sender,
                receiver=one.receiver and prefix + one.receiver,
            )
            for one in given.packets
        ]
        if given.snapshot is None or (given.finished and not self._stays):
            return EMPTY, None, packets
        if (snapshot := given.snapshot) is not self._raw:
            self._raw = snapshot
            if self._keys.area:
                # A vehicle whose pose is unusable keeps its last, so it is not outside.
                x, y = snapshot.poses.T[:2]
                snapshot = snapshot.take(is_inside(self._keys.area, x, y) | np.isnan(x))
            if prefix:
                snapshot = replace(snapshot, ids=np.char.add(prefix.encode(), snapshot.ids))
            self._cropped = snapshot
        return self._cropped, None if self._is_still else given.age_ns, packets


class _MergedFeed:
    def __init__(self, parts: Sequence[_Part], fixed: Snapshot) -> None:
        self._parts = parts
        self._names = [*(part.name for part in parts), "fixed"]
        self._fixed = fixed
        self._last: list[Snapshot] = []
        self._whole = EMPTY

    def step(self, time_ns: int, receptions: Sequence[Reception], waiting: Waiting) -> StepInput:
        found = [part.step(time_ns, waiting) for part in self._parts]
        snapshots = [*(snapshot for snapshot, _, _ in found), self._fixed]
        if snapshots != self._last:  # they compare by identity
            self._last, self._whole = snapshots, self._merged(snapshots, time_ns)
        age_ns = max((age_ns for _, age_ns, _ in found if age_ns is not None), default=None)
        return StepInput(self._whole, age_ns, packets=[p for _, _, some in found for p in some])

    def close(self, receptions: Sequence[Reception]) -> None:
        for part in self._parts:
            part.feed.close(())

    def _merged(self, snapshots: list[Snapshot], time_ns: int) -> Snapshot:
        # The scenario's start poses put all into one frame, whatever the sources call theirs.
        frame = next((one.frame_id for one in snapshots if one.frame_id), "")
        named = [
            one if one.frame_id in ("", frame) else replace(one, frame_id="") for one in snapshots
        ]
        whole = merged([(one, Counters("", warns=False)) for one in named])
        if len(whole) < sum(map(len, snapshots)):
            name = Counter(name for one in snapshots for name in one.ids).most_common(1)[0][0]
            owners = [
                own for own, one in zip(self._names, snapshots, strict=True) if name in one.ids
            ]
            raise ScenarioError(
                f"at {time_ns / 1e9:g} s, {owners[0]} and {owners[1]} both have a vehicle"
                f" {name.decode()!r}; give a source an id_prefix"
            )
        return whole


def _corners(places: Floats) -> Floats:
    return np.array([places.min(axis=0), places.max(axis=0)]) if len(places) else places


def fixed_snapshot(units: Sequence[FixedUnit]) -> Snapshot:
    poses = [(unit.x, unit.y, unit.z, 0, 0, 0) for unit in units]
    return Snapshot.of(
        0, "", [unit.id for unit in units], poses, types=[unit.type for unit in units]
    )
