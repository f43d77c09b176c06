"""One session's simulation, with no socket: feed, world, radio and fingerprint."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core import BridgeError, Counters, Rows, Settings, Snapshot, dump_json
from ..radio import RadioInterface, RadioReport, Reception, Transmission
from ._behaviour import load_behaviour
from ._ending import CLIENT_LEFT, COMPLETE, INTERRUPTED, Ending
from ._feed import Feed, StepInput, Waiting
from ._vehicle import Vehicle
from ._world import EventRecord, World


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


class Observer:
    """Follows one run. A BridgeError from it ends the session."""

    def on_events(self, events: list[EventRecord]) -> None:
        """Events have run."""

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

    def __post_init__(self) -> None:
        for name in self.settings.behaviours:
            load_behaviour(name)

    def observed_by(self, *observers: Callable[[Run], Observer]) -> Setup:
        return replace(self, observers=[*self.observers, *observers])


class Run:
    """Steps a world of its own.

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
        self.radio = RadioInterface(
            seed=self.seed,
            timestep_ns=self.timestep_ns,
            slack_ns=self.slack_ns,
            connected=packets,
            counters=Counters(name),
        )
        self.world = World(
            seed=self.seed,
            behaviours=[load_behaviour(name) for name in settings.behaviours],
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

    def step(
        self,
        time_ns: int,
        report: RadioReport | None = None,
        waiting: Waiting = lambda reason: None,
    ) -> Step:
        """Run to a time that is not before the last one."""
        report = report or RadioReport()
        last_ns = time_ns if self.time_ns is None else self.time_ns
        # A nanosecond is allowed for timesteps such as 1/30 s.
        if self.packets and time_ns - last_ns > self.timestep_ns + 1:
            raise BridgeError(
                "bad_time",
                f"with packets, requests must be at most one timestep ({self.settings.timestep} s)"
                f" apart, but {last_ns / 1e9} is followed by {time_ns / 1e9}",
            )
        receptions = self.radio.receive(report, last_ns, time_ns)
        given = self._feed.step(time_ns, receptions, waiting)
        self._finished = given.finished

        world = self.world
        world.advance(time_ns, given, receptions, waiting)
        for packet in given.packets:
            # A client that joins a replay late must not get all earlier packets in one burst.
            if self.time_ns is None and packet.made_ns + self.timestep_ns < time_ns:
                self.radio.count_refused(Counter(no_simulator=1))
            else:
                self.radio.offer(packet, from_behaviour=False)
        step = Step(
            time_ns,
            given,
            world.snapshot,
            world.handles,
            world.spawned,
            world.despawned,
            report,
            receptions,
            [] if given.finished else self.radio.transmit(last_ns, time_ns, world.absence),
        )
        self.time_ns = time_ns
        self.steps += not given.finished
        self._hash_step(step)
        for observer in self.observers:
            observer.on_step(step)
        return step

    def close(self, report: RadioReport | None = None, ending: Ending = COMPLETE) -> None:
        """End the run. `report` is the client's last, if it sent one."""
        orderly = ending in (COMPLETE, CLIENT_LEFT, INTERRUPTED)
        self.ending = (self._early_end or COMPLETE) if orderly and self._finished else ending
        last_ns, receptions = self.time_ns or 0, list[Reception]()
        with ExitStack() as last:
            # Close the observers last, so that a recording has the final counts and the ending.
            for observer in self.observers:
                last.callback(observer.close, receptions)
            last.callback(self.radio.end, last_ns if report is None else None)
            try:
                try:
                    if report is not None:
                        receptions += self.radio.receive(
                            report, last_ns, last_ns + self.timestep_ns + 1
                        )
                finally:
                    # Close the feed before a slow on_finish, to free the lockstep clock.
                    self._feed.close(receptions)
                if orderly:
                    self.world.finish()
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
        update(b"".join([one.payload for one in step.transmissions]))
        update(np.array([vehicle.size for vehicle in step.spawned], "<f4").data)
        update(self.world.serials[step.handles].data)
        update(np.ascontiguousarray(step.snapshot.poses, "<f8").data)
