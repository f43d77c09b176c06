"""A run with exact timing: the behaviours and the radio take turns, and neither passes the other.

A packet made at s reaches the radio at s plus the stack delay. So the radio may run that delay past
the first moment at which a behaviour could act, and no result depends on where the turns end.
"""

from __future__ import annotations

import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ..channel import Vehicles
from ..core import BridgeError, Table, dump_json, with_room
from ..radio import (
    BUSY_WINDOW_NS,
    ExactInterface,
    Outbox,
    Outcomes,
    Radio,
    RadioReport,
    Reception,
    Timing,
    Transmission,
    Turn,
)
from ._ending import COMPLETE, Ending
from ._feed import Finish, PacedFeed, RadioState, Waiting
from ._run import Run, Setup, Step

ENDLESS_NS = 2**62

_NEVER = 2**63 - 1
_EVENTS_OF_A_TURN = 100  # what a turn counts as, against max_events_at_once


class ExactRun(Run):
    """Its client calls report() and then grant() in each turn, until grant() returns None.

    Steps fall on the multiples of the timestep, and `end_ns` is the last instant that is simulated.
    """

    radio: ExactInterface

    def __init__(
        self, setup: Setup, timing: Timing, end_ns: int = ENDLESS_NS, *, name: str, **more: Any
    ) -> None:
        self.timing, self.end_ns = timing, end_ns
        self.turns = 0
        self.radio_ns = 0  # the radio has run all events before this time
        self.may_step = True
        self.waiting: Waiting = lambda reason: None
        self._until_ns = self._next_step_ns = 0
        self._stations_by_handle = np.zeros(0, np.intp)
        self._events_at_once = 0
        self._for_ros: list[Reception] = []
        # Since the last step.
        self._receptions: list[Reception] = []
        self.transmissions: list[Transmission] = []
        super().__init__(setup, name=name, packets=True, **more)
        self._paced = self._feed if isinstance(self._feed, PacedFeed) else None
        # No shipped behaviour reads a neighbour table between the steps.
        self._reads_tables = any(
            not kind.__module__.startswith("ers_bridge.") for kind in self.world.behaviours
        )

    @property
    def packets_early_ns(self) -> int:
        return self.timestep_ns - 1

    def steps_on(self, radio: Radio) -> Iterator[Step]:
        """Run to the end on a radio that this process drives."""
        time_ns, outcomes = 0, Outcomes()
        with suppress(Finish):
            while True:
                if step := self._report(time_ns, outcomes):
                    yield step
                if (turn := self.grant()) is None:
                    break
                time_ns, outcomes = radio.run(turn)
        self._drain(radio.finish(self.last_turn()))

    def last_turn(self) -> Turn:
        """Return what the radio has not been told, once there is no further turn."""
        return self._turn(_NEVER)

    def drain(self, outcomes: Outcomes) -> None:
        """Count what the radio did after its last turn. No behaviour hears of it."""
        self.radio.check(outcomes, self.radio_ns - 1, _NEVER)
        self._drain(outcomes)

    def report(self, time_ns: int, outcomes: Outcomes) -> Step | None:
        """Catch up with a radio that has run all before this time, and make a step if it is due."""
        if not self.radio_ns <= time_ns <= self._until_ns:
            raise BridgeError(
                "bad_time",
                f"the radio is at {time_ns} ns, but its turn was from {self.radio_ns} to"
                f" {self._until_ns} ns",
            )
        self.radio.check(outcomes, self.radio_ns - 1, time_ns - 1)
        for first in self.radio.listened(outcomes.arrivals, 0, most=1):
            if first.arrived_ns + self.timing.stack_delay_ns + 1 < time_ns:
                raise BridgeError(
                    "bad_time",
                    f"the radio ran on past packet {first.packet_id}, which is listened to",
                )
        return self._report(time_ns, outcomes)

    def _drain(self, outcomes: Outcomes) -> None:
        self.radio.note(_NEVER, outcomes)
        self._show_traffic()
        self._finished = True
        # No event is left before then. This only sets the clock, for on_finish.
        model = self.world.model
        self.radio.delivered_ns = max(model.time, min(self.radio_ns - 1, self.end_ns))
        model.run_until(self.radio.delivered_ns)

    def _report(self, time_ns: int, outcomes: Outcomes) -> Step | None:
        self._count_turn(time_ns, len(outcomes.arrivals))
        self.radio.remember(outcomes.arrivals)
        if self._paced:
            wanted = self._paced.hears_behaviours()
            self._for_ros += self.radio.for_ros(outcomes.arrivals, from_behaviours=wanted)
        self._run_events(time_ns - 1, outcomes.arrivals)
        if self.steps:  # the first step comes before the radio's first turn
            self.radio.note(time_ns, outcomes)
        if self.may_step and time_ns == self._next_step_ns <= self.end_ns + self.slack_ns:
            return self._step(time_ns)
        return None

    def grant(self) -> Turn | None:
        """Return the radio's next turn, or None at the end."""
        end_ns = self.end_ns + self.slack_ns
        if self.radio_ns > end_ns or self._finished:
            return None
        # Stop at each busy window too, because behaviours may read the busy ratio.
        window_ns = (self.radio_ns // BUSY_WINDOW_NS + 1) * BUSY_WINDOW_NS
        until_ns = min(self._next_step_ns, window_ns, end_ns + 1)
        if not self._needs_arrivals():
            self._run_events(until_ns - 1, None)
        if (due_ns := self.world.model.next_event_time()) is not None:
            until_ns = min(until_ns, due_ns + self.timing.stack_delay_ns + 1)
        if self._paced:
            until_ns = self._keep_pace(self._paced, until_ns)
        self._until_ns = until_ns
        return self._turn(until_ns)

    def _turn(self, until_ns: int) -> Turn:
        vehicles = Vehicles(self.world.snapshot, self.world.fleet.fixed)
        return self.radio.turn(until_ns)._replace(vehicles=vehicles)

    def close(self, *, ending: Ending = COMPLETE) -> None:
        self._close(ending, lambda: self._receptions, self.radio.end, self._for_ros)

    def _open_radio(self, **common: Any) -> Outbox:
        return ExactInterface(self.timing, self.settings.timestep, **common)

    def _needs_arrivals(self) -> bool:
        """Tell whether the behaviours must wait for the radio."""
        return bool(self.radio.stations.listeners or (self._reads_tables and self.radio.memory_ns))

    def _keep_pace(self, feed: PacedFeed, until_ns: int) -> int:
        in_flight = self.radio.last_air_ns + self.timing.keep_ns > self.radio_ns
        receptions, self._for_ros = self._for_ros, []
        state = RadioState(self.radio_ns, until_ns, in_flight)
        until_ns, packets = feed.pace(state, receptions, self.waiting)
        for packet in packets:
            self.radio.offer(packet, from_behaviour=False)
        self._transmit()
        return until_ns

    def _run_events(self, last_ns: int, arrivals: Table | None) -> None:
        """Run the events up to a time. At each instant, the receptions come after the others.

        Without `arrivals`, the model runs ahead of the radio, for as long as nobody listens.
        """
        model, radio = self.world.model, self.radio
        due = deque(() if arrivals is None else radio.listened(arrivals, model.time))
        if not due and (model.next_event_time() or _NEVER) > last_ns:
            return
        with self.world.running_events():
            while arrivals is not None or not self._needs_arrivals():
                time_ns = model.next_event_time() or _NEVER
                if due and due[0].arrived_ns < time_ns:
                    time_ns = due[0].arrived_ns
                if time_ns > last_ns:
                    break
                model.run_until(time_ns)
                if self._retune() and arrivals is not None:
                    due = deque(radio.listened(arrivals, time_ns))
                if due and due[0].arrived_ns == time_ns:
                    self._deliver(due, time_ns)
                    if self._retune() and arrivals is not None:
                        due = deque(radio.listened(arrivals, time_ns + 1))
        self._transmit()

    def _deliver(self, due: deque[Reception], time_ns: int) -> None:
        heard = []
        while due and due[0].arrived_ns == time_ns:
            heard.append(due.popleft())
        self._receptions += heard
        self.radio.delivered_ns = time_ns
        self.world.deliver(heard)
        self.world.model.run_until(time_ns)

    def _retune(self) -> bool:
        """Pass on what the vehicles that called listen() now want. Tell whether there were any."""
        if not self.world.retuned:
            return False
        for vehicle in self.world.retuned.values():
            if self.world.vehicles.get(vehicle.id) is vehicle:
                self.radio.stations.listen(vehicle.id, vehicle.listens_to())
        self.world.retuned.clear()
        return True

    def _transmit(self) -> None:
        self.transmissions += self.radio.transmit(self.radio_ns, self.world.absence)

    def _step(self, time_ns: int) -> Step:
        for_ros, self._for_ros = self._for_ros, []
        given = self._feed.step(time_ns, for_ros, self.waiting)
        if self.steps:
            self._show_traffic()
        self._finished = given.finished
        receptions, self._receptions = self._receptions, []
        between = sum(not sent.from_behaviour for sent in self.transmissions)
        self.world.advance(time_ns, given, (), self.waiting)
        self._place_stations(time_ns)
        for packet in given.packets:
            self.radio.offer(packet, from_behaviour=False)
        self._transmit()
        sent, self.transmissions = self.transmissions, []
        step = self._complete(time_ns, given, RadioReport(), receptions, sent, between)
        self._next_step_ns = round(self.steps * self.settings.timestep * 1e9)
        return step

    def _place_stations(self, time_ns: int) -> None:
        world, stations = self.world, self.radio.stations
        for name in world.despawned:
            if name in stations.numbers:
                stations.remove(name, time_ns)
        self._stations_by_handle = numbers = with_room(self._stations_by_handle, len(world.poses))
        for vehicle in world.spawned:
            numbers[vehicle.handle] = -1
            if vehicle.equipped:
                numbers[vehicle.handle] = stations.add(vehicle.id, vehicle.type, time_ns)
                world.retuned[vehicle.id] = vehicle
        self._retune()
        self.radio.place(time_ns, stations.placed(numbers[world.handles], world.snapshot.poses))

    def _show_traffic(self) -> None:
        traffic = self.radio.traffic(self.radio_ns)
        # Most receptions never become events, so the fingerprint takes a checksum of them.
        self._hash.update(dump_json([zlib.crc32(table.data) for table in traffic.outcomes]))
        for observer in self.observers:
            observer.on_traffic(traffic)

    def _count_turn(self, time_ns: int, arrivals: int) -> None:
        """With no delay at all, packets can answer each other for ever at one instant."""
        self.turns += 1
        self._events_at_once += _EVENTS_OF_A_TURN + arrivals
        if time_ns > self.radio_ns:
            self.radio_ns, self._events_at_once = time_ns, 0
        elif self._receptions and self._events_at_once > self.settings.max_events_at_once:
            last = self._receptions[-1]
            raise BridgeError(
                "behaviour",
                f"time does not advance at {last.arrived_ns / 1e9} s: vehicles such as"
                f" {last.sender!r} and {last.receiver!r} keep answering each other on the channel"
                f" {last.channel!r}. Give radio.stack_delay_s or radio.delay_s a value above 0",
            )
