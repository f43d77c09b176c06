"""One session's simulation, with no socket: feed, world, radio and fingerprint."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from ..core import EMPTY, BridgeError, Counters, Rows, Snapshot
from ..radio import RadioInterface, RadioReport, Reception, Transmission
from ._behaviour import load_behaviour
from ._feed import Feed, StepInput, Waiting
from ._vehicle import Vehicle
from ._world import EventRecord, World


@dataclass(frozen=True)
class Step:
    """What one step used and what came of it."""

    time_ns: int
    tick: StepInput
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
        """Events have run. The list is reused afterwards."""

    def on_step(self, step: Step) -> None:
        """A step is complete, and its response not yet sent."""

    def close(self, receptions: Sequence[Reception]) -> None:
        """The run is over, well or badly. These receptions came after its last step."""


@dataclass(frozen=True)
class Setup:
    """What the runs of one server share."""

    open_feed: Callable[[Run], Feed]
    timestep: float = 0.1
    seed: int = 0
    behaviours: Sequence[str] = ()
    observers: Sequence[Callable[[Run], Observer]] = ()

    def __post_init__(self) -> None:
        if not 1e-6 <= self.timestep <= 3600:
            raise BridgeError("bad_time", f"timestep must be 1e-06 to 3600 s, not {self.timestep}")
        for name in self.behaviours:
            load_behaviour(name)


class Run:
    """Steps a world of its own. `packets` says whether the client simulates the radio."""

    def __init__(
        self, setup: Setup, *, name: str, seed: int | None = None, packets: bool = False
    ) -> None:
        self.setup = setup
        self.name = name
        self.seed = setup.seed if seed is None else seed
        self.packets = packets
        self.timestep_ns = round(setup.timestep * 1e9)
        # With a timestep such as 1/30 s, times that mean the same are rounded differently.
        whole = abs(setup.timestep * 1e9 - self.timestep_ns) < 1e-3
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
            behaviours=[load_behaviour(name) for name in setup.behaviours],
            radio=self.radio,
            on_events=self._on_events,
        )
        self._hash = hashlib.sha256()
        self._finished = False
        self._last_receptions: list[Reception] = []
        with ExitStack() as stack:
            # They close after the feed, which books the last refusals.
            observing = stack.enter_context(ExitStack())
            self._feed = setup.open_feed(self)
            stack.callback(lambda: self._feed.close(self._last_receptions))
            self.observers: list[Observer] = []
            for make in setup.observers:
                self.observers.append(observer := make(self))
                observing.callback(lambda opened: opened.close(self._last_receptions), observer)
            self._opened = stack.pop_all()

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
                f"with packets, requests must be at most one timestep ({self.setup.timestep} s)"
                f" apart, but {last_ns / 1e9} is followed by {time_ns / 1e9}",
            )
        receptions = self.radio.receive(report, last_ns, time_ns)
        tick = self._feed.step(time_ns, receptions, waiting)
        self._finished = tick.finished

        world = self.world
        snapshot = EMPTY if tick.snapshot is None else tick.snapshot
        world.advance(time_ns, snapshot, afresh=tick.afresh, receptions=receptions, waiting=waiting)
        for packet in tick.packets:
            # A client that joins a replay late must not get all earlier packets in one burst.
            if self.time_ns is None and packet.made_ns + self.timestep_ns < time_ns:
                self.radio.count_refused(Counter(no_simulator=1))
            else:
                self.radio.offer(packet, from_behaviour=False)
        step = Step(
            time_ns,
            tick,
            world.snapshot,
            world.handles,
            world.spawned,
            world.despawned,
            report,
            receptions,
            [] if tick.finished else self.radio.transmit(last_ns, time_ns, world.absence),
        )
        self.time_ns = time_ns
        self.steps += not tick.finished
        self._hash_step(step)
        for observer in self.observers:
            observer.on_step(step)
        return step

    def close(self, report: RadioReport | None = None, *, failed: bool = False) -> None:
        """End the run. `report` is None if the client left without a last word."""
        with self._opened:
            last_ns = self.time_ns or 0
            if report is not None:
                latest_ns = last_ns + self.timestep_ns + 1
                self._last_receptions = self.radio.receive(report, last_ns, latest_ns)
            if not failed:
                self.world.finish()
            self.radio.end(last_ns if report is None else None)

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
            text += ", packets: " + orjson.dumps(counts).decode()
        return text

    # Steps past a replay's end and steps with no vehicle stay out of the fingerprint, so that it
    # does not depend on how long a client runs before the data or after it.

    def _on_events(self, events: list[EventRecord]) -> None:
        if events and not self._finished:
            named = [
                (time, simulator.name, type(event).__name__, target and target.name)
                for time, simulator, event, target in events
            ]
            # Without the brackets, how the events are cut into batches makes no difference.
            self._hash.update(orjson.dumps(named)[1:-1] + b",")
        for observer in self.observers:
            observer.on_events(events)

    def _hash_step(self, step: Step) -> None:
        if self._finished or not (len(step.snapshot) or step.despawned):
            return
        spawned = [(vehicle.id, vehicle.type) for vehicle in step.spawned]
        sent = [(*one[:4], len(one.payload), one.made_ns, one.air_ns) for one in step.transmissions]
        received = [one.packet_id for one in step.receptions]
        update = self._hash.update
        update(orjson.dumps([step.time_ns, step.despawned, spawned, sent, received]))
        update(b"".join([one.payload for one in step.transmissions]))
        update(np.array([vehicle.size for vehicle in step.spawned], "<f4").data)
        update(self.world.serials[step.handles].data)
        update(np.ascontiguousarray(step.snapshot.poses, "<f8").data)
