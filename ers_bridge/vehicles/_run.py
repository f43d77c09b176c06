"""What every run has, whatever its timing: a feed, a world, observers and a fingerprint."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core import BridgeError, Counters, Rows, Settings, Snapshot, dump_json, retune_gc
from ..radio import Outbox, RadioReport, Reception, Traffic, Transmission, identifying
from ._ending import CLIENT_LEFT, COMPLETE, INTERRUPTED, Ending
from ._feed import Feed, StepInput
from ._fleet import Fleet
from ._vehicle import Vehicle
from ._world import EventRecord, Record, World


@dataclass(frozen=True)
class Step:
    """What one step used and what came of it."""

    time_ns: int
    given: StepInput
    snapshot: Snapshot  # the vehicles present
    handles: Rows
    spawned: list[Vehicle]
    despawned: list[str]
    report: RadioReport
    receptions: list[Reception]
    transmissions: list[Transmission]
    sent_between: int = 0  # how many of the transmissions came from outside before the step


class Observer:
    """Follows one run. A BridgeError from it ends the session."""

    def on_events(self, events: list[EventRecord]) -> None:
        """Events have run."""

    def on_records(self, records: list[Record]) -> None:
        """Behaviours have called record()."""

    def on_traffic(self, traffic: Traffic) -> None:
        """With exact timing: this has crossed the radio since the last step."""

    def on_step(self, step: Step) -> None:
        """A step is complete, and its response not yet sent."""

    def close(self, receptions: Sequence[Reception]) -> None:
        """The run is over, well or badly. These receptions came after its last step."""


@dataclass(frozen=True)
class Setup:
    """What the runs of one server share."""

    open_feed: Callable[[Run], Feed]
    settings: Settings
    observers: Sequence[Callable[[Run], Observer]] = ()
    early_end: Ending | None = None  # if the source is the recording of a run that ended early
    fleet: Fleet | None = None  # if not every vehicle runs each of the settings' behaviours
    offers_exact: bool = True  # False for a recording with step timing, which would not repeat

    def __post_init__(self) -> None:
        object.__setattr__(self, "fleet", self.fleet or Fleet.of(self.settings))

    def observed_by(self, *observers: Callable[[Run], Observer]) -> Setup:
        return replace(self, observers=[*self.observers, *observers])


class Run:
    """A world of its own, and its radio. SteppedRun and ExactRun make it go.

    `packets` says whether the client simulates the radio, and `label` goes into its files' names.
    """

    def __init__(
        self,
        setup: Setup,
        *,
        name: str,
        seed: int | None = None,
        packets: bool = False,
        label: str = "",
    ) -> None:
        self.settings = settings = setup.settings
        self.label = label
        self.ending: Ending | None = None
        self._early_end = setup.early_end
        self.name = name
        self.seed = settings.seed if seed is None else seed
        self.packets = packets
        self.timestep_ns = round(settings.timestep * 1e9)
        # With a timestep such as 1/30 s, times that mean the same are rounded differently.
        whole = abs(settings.timestep * 1e9 - self.timestep_ns) < 1e-3
        self.slack_ns = 0 if whole else min(1000, self.timestep_ns // 100)
        self.steps = 0
        self.time_ns: int | None = None
        self.radio = self._open_radio(
            seed=self.seed,
            timestep_ns=self.timestep_ns,
            slack_ns=self.slack_ns,
            connected=packets,
            counters=Counters(name),
        )
        assert setup.fleet
        self.world = World(
            seed=self.seed,
            fleet=setup.fleet,
            radio=self.radio,
            max_events_at_once=settings.max_events_at_once,
            on_events=self._on_events,
        )
        self._hash = hashlib.sha256()
        self._finished = False
        self._feed = setup.open_feed(self)
        self.observers: list[Observer] = []
        try:
            for make in setup.observers:
                self.observers.append(make(self))
        except BaseException as error:
            self.close(ending=Ending("output", str(error)))
            raise

    @property
    def fingerprint(self) -> str:
        """Stands for the responses and the events so far. No stamp or wall-clock value is in it."""
        return self._hash.hexdigest()[:16]

    @property
    def packets_early_ns(self) -> int:
        """How long before its time a file's packet must be given."""
        return 0

    def close(self, *, ending: Ending = COMPLETE) -> None:
        raise NotImplementedError

    def _open_radio(self, **common: Any) -> Outbox:
        raise NotImplementedError

    def _complete(
        self,
        time_ns: int,
        given: StepInput,
        report: RadioReport,
        receptions: list[Reception],
        transmissions: list[Transmission],
        sent_between: int = 0,
    ) -> Step:
        """Make a step of the world as it is now, and show it to the observers."""
        world = self.world
        step = Step(
            *(time_ns, given, world.snapshot, world.handles, world.spawned, world.despawned),
            *(report, receptions, transmissions, sent_between),
        )
        self.time_ns = time_ns
        self.steps += not given.finished
        self._hash_step(step)
        for observer in self.observers:
            observer.on_step(step)
        retune_gc()
        return step

    def _close(
        self,
        ending: Ending,
        last_receptions: Callable[[], list[Reception]],
        end_radio: Callable[[], None],
        for_feed: Sequence[Reception] | None = None,
    ) -> None:
        orderly = ending in (COMPLETE, CLIENT_LEFT, INTERRUPTED)
        self.ending = (self._early_end or COMPLETE) if orderly and self._finished else ending
        receptions = list[Reception]()
        with ExitStack() as last:
            # Close the observers last, so that a recording has the final counts and the ending.
            for observer in self.observers:
                last.callback(observer.close, receptions)
            last.callback(end_radio)
            try:
                try:
                    receptions += last_receptions()
                finally:
                    # Close the feed before a slow on_finish, to free the lockstep clock.
                    self._feed.close(receptions if for_feed is None else for_feed)
                if orderly:
                    self.world.finish()
                    self._hand_over_records()
            except BridgeError as error:
                self.ending = Ending.of(error)
                raise

    def summary(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "fingerprint": self.fingerprint,
            "packets": self.radio.counts(),
        }

    def describe(self) -> str:
        """Return the summary as text."""
        text = f"{self.steps} steps, fingerprint {self.fingerprint}"
        counts = self.radio.counts()
        if counts["offered"]:
            text += ", packets: " + dump_json(counts).decode()
        return text

    # Steps past a replay's end and steps with no vehicle stay out of the fingerprint, so that it
    # does not depend on how long a client runs before the data or after it.

    def _on_events(self, events: list[EventRecord]) -> None:
        if self.ending:
            return  # a hook has returned after its run was given up
        if events and not self._finished:
            named = [
                (time, simulator.name, type(event).__name__, target and target.name)
                for time, simulator, event, target in events
            ]
            # Without the brackets, how the events are cut into batches makes no difference.
            self._hash.update(dump_json(named)[1:-1] + b",")
        for observer in self.observers:
            observer.on_events(events)
        self._hand_over_records()

    def _hand_over_records(self) -> None:
        if records := self.world.records:
            self.world.records = []
            for observer in self.observers:
                observer.on_records(records)

    def _hash_step(self, step: Step) -> None:
        if self._finished or not (len(step.snapshot) or step.despawned):
            return
        spawned = [(vehicle.id, vehicle.type) for vehicle in step.spawned]
        sent = [(*one[:4], len(one.payload), one.made_ns, one.air_ns) for one in step.transmissions]
        received = [one.packet_id for one in step.receptions]
        update = self._hash.update
        update(dump_json([step.time_ns, step.despawned, spawned, sent, received]))
        if priorities := [
            (one.packet_id, one.priority) for one in step.transmissions if one.priority is not None
        ]:
            update(dump_json(priorities))
        if powers := [
            (one.packet_id, one.power_dbm.hex())
            for one in step.transmissions
            if one.power_dbm is not None
        ]:
            update(dump_json(powers))
        update(b"".join([identifying(one.payload) for one in step.transmissions]))
        update(np.array([vehicle.size for vehicle in step.spawned], "<f4").data)
        update(self.world.serials[step.handles].data)
        update(np.ascontiguousarray(step.snapshot.poses, "<f8").data)
