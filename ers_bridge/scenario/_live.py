"""A scenario whose vehicles and packets come from a live node."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from ..core import EMPTY, BridgeError, Counters, Finding, Floats, Settings, Snapshot, merged
from ..engine import (
    ENDLESS_NS,
    Feed,
    Finish,
    Observer,
    PacedFeed,
    RadioState,
    Run,
    StepInput,
    Waiting,
)
from ..ers import seconds
from ..radio import Packet, Reception
from ._document import ScenarioError
from ._keys import RUN_FLAGS
from ._scenario import SourceEntry, is_scenario, load_scenario
from ._sources import fixed_snapshot

OpenFeed = Callable[[Run], PacedFeed]


class LiveSources:
    """Stands in for Sources. The run ends at the scenario's duration, or when `stop` is set."""

    def __init__(
        self,
        settings: Settings,
        given: Collection[str],
        open_feed: OpenFeed,
        observers: Sequence[Callable[[Run], Observer]],
        findings: Callable[[], list[Finding]],
    ) -> None:
        self.findings = findings
        self.settings, self.observers = settings, [*observers, self._note_run]
        self.stop = threading.Event()
        self.stamp_ns, self.unequipped_types = 0, ()
        self.entries: list[SourceEntry] = []
        self.run: Run | None = None
        self._open_feed = open_feed
        # A parameter that is given wins over the scenario.
        names = [row.name for row in RUN_FLAGS] + ["behaviours"]
        flags = {name: getattr(settings, name) for name in names if name in given}
        if settings.scenario and not is_scenario(Path(settings.scenario)):
            raise ScenarioError(
                f"the parameter scenario must name a .yaml file, not {settings.scenario}"
            )
        self.scenario = load_scenario(
            settings.scenario or {"behaviours": {}},
            {"radio.model": settings.radio} if settings.radio else {},
            flags,
            live=True,
        )
        self.origin = self.scenario.keys.origin or settings.origin
        duration_s = self.scenario.keys.duration_s
        self.duration_ns = ENDLESS_NS if duration_s is None else seconds(duration_s)

    def feed(self, run: Run) -> Feed:
        return _LiveFeed(self._open_feed(run), fixed_snapshot(self.scenario.fixed), self.stop)

    def _note_run(self, run: Run) -> Observer:
        self.run = run
        return Observer()

    def bounds(self) -> Floats | None:
        return None


class _LiveFeed:
    """Adds the fixed units to a node's feed, and ends the run when it is told to."""

    def __init__(self, feed: PacedFeed, fixed: Snapshot, stop: threading.Event) -> None:
        self._feed, self._stop = feed, stop
        self._fixed = fixed, Counters("the scenario's fixed units")
        self._counters = Counters("the topics")
        self._has_stepped = False

    def hears_behaviours(self) -> bool:
        return self._feed.hears_behaviours()

    def close(self, receptions: Sequence[Reception]) -> None:
        self._feed.close(receptions)

    def step(self, time_ns: int, receptions: Sequence[Reception], waiting: Waiting) -> StepInput:
        given = self._feed.step(time_ns, receptions, self._check_stop)
        self._has_stepped = True
        if not len(self._fixed[0]):
            return given
        whole = merged([self._fixed, (given.snapshot or EMPTY, self._counters)])
        return replace(given, snapshot=whole)

    def pace(
        self, radio: RadioState, receptions: Sequence[Reception], waiting: Waiting
    ) -> tuple[int, Sequence[Packet]]:
        self._check_stop("")
        return self._feed.pace(radio, receptions, self._check_stop)

    def _check_stop(self, reason: str) -> None:
        if self._stop.is_set() and self._has_stepped:
            raise Finish
        if self._stop.is_set():
            raise BridgeError("source", f"the run was stopped before its first step: {reason}")
