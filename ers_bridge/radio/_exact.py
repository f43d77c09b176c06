"""The run's end of a radio with exact timing: turns packets into rows, and rows into receptions."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..core import Table, joined_rows
from ._checks import check_outcomes
from ._outbox import Outbox
from ._packets import Packet, Reception, Transmission
from ._rolling_table import RollingTable
from ._seam import (
    ARRIVAL,
    EVERYONE,
    NO_SENDS,
    NO_STATIONS,
    NOBODY,
    SEND,
    UNSENT_REASONS,
    Outcomes,
    Timing,
    Traffic,
    Turn,
)
from ._stations import Stations
from ._ticks import TickSpread


class ExactInterface(Outbox):
    """A packet reaches its radio a stack delay after it is made."""

    def __init__(self, timing: Timing, timestep: float, **common: Any) -> None:
        super().__init__(**common)
        self.timing = timing
        self.ticks = TickSpread(self._seed, self._timestep_ns, timing.edge_spread_ns)
        # A bag's packet is known up to a step before it is made.
        until_air_ns = self._timestep_ns + timing.stack_delay_ns + timing.edge_spread_ns
        self.stations = Stations(self._seed, until_air_ns + timing.keep_ns)
        self._timestep = timestep
        self._table = RollingTable("air_ns", channel="u8", heard=bool, outside=bool, state="i1")
        # Arrivals that are looked up when a behaviour asks, in place of being events.
        self._log = RollingTable("time_ns", packet="i8", station="i4", rssi_dbm="f4")
        self.memory_ns = 0
        self.delivered_ns = -1  # the last instant whose receptions have entered the behaviours
        self.last_air_ns = -(2**62)
        self._window_ns = 0
        # In a replay: the times of packets that may have reached the live radio late, by id.
        self.recorded_air_ns: dict[int, int] = {}
        self._kept: list[Transmission] = []  # by the table's rows
        self._last_air_ns: dict[tuple[str, bool], int] = {}
        self._unsettled = 0
        # For the next turn.
        self._untold: list[Table] = []
        self._moved = False
        # Since the last step.
        self._start_ns = 0
        self._placements = NO_STATIONS
        self._sends = [NO_SENDS]
        self._outcomes = [Outcomes()]
        self._turns: list[tuple[int, ...]] = []

    @property
    def next_id(self) -> int:
        return self._next_id

    def busy_ratio(self, vehicle_id: str) -> float:
        return self.stations.busy_ratio(vehicle_id)

    def place(self, time_ns: int, placements: Table) -> None:
        self._start_ns, self._placements, self._moved = time_ns, placements, True

    def transmit(self, now_ns: int, absence: Callable[[str], str | None]) -> list[Transmission]:
        """Empty the queue. The radio has run all before `now_ns`."""
        if not self._queue:
            return []
        numbers, bit_of = self.stations.numbers, self.stations.bit_of
        queue = self._take_queue(
            lambda sender: None if sender in numbers else absence(sender) or "no_radio"
        )
        given = [packet for packet, from_behaviour in queue if not from_behaviour]
        instants = [
            max(packet.made_ns + self.timing.stack_delay_ns, now_ns - 1) for packet in given
        ]
        spreads = iter(self.ticks.spreads(given, instants))
        transmissions, rows = [], []
        for packet, from_behaviour in queue:
            made_ns, sender, receiver, channel, payload, priority, power_dbm = packet
            spread_ns = 0 if from_behaviour else next(spreads)
            air_ns = self._air_ns(packet, from_behaviour, now_ns, spread_ns)
            transmissions.append(packet.timed(self._next_id, air_ns, from_behaviour))
            rows.append(
                (
                    *(self._next_id, made_ns, air_ns, bit_of(channel), numbers[sender]),
                    numbers.get(receiver, NOBODY) if receiver else EVERYONE,
                    len(payload),
                    -1 if priority is None else priority,
                    math.nan if power_dbm is None else power_dbm,
                )
            )
            self._next_id += 1
        sends = np.array(rows, SEND)
        outside = [not sent.from_behaviour for sent in transmissions]
        self._table.add(sends, heard=False, outside=outside, state=0)
        self.last_air_ns = max([self.last_air_ns, *(sent.air_ns for sent in transmissions)])
        self._kept += transmissions
        self._unsettled += len(sends)
        self._step_delay.add([sent.air_ns - sent.made_ns for sent in transmissions])
        self._untold.append(sends)
        self._sends.append(sends)
        return transmissions

    def turn(self, until_ns: int) -> Turn:
        """Return all that the radio has not yet been told."""
        stations = self.stations
        sends = joined_rows(self._untold) if self._untold else NO_SENDS
        placements = self._placements if self._moved else None
        turn = Turn(until_ns, sends, placements, stations.joined, stations.retuned)
        self._untold, self._moved, stations.joined, stations.retuned = [], False, [], []
        return turn

    def check(self, outcomes: Outcomes, first_ns: int, last_ns: int) -> None:
        check_outcomes(outcomes, self._table, len(self.stations), (first_ns, last_ns))

    def listened(self, arrivals: Table, from_ns: int, most: int | None = None) -> list[Reception]:
        """Return the arrivals from this time on whose station may listen to their channel."""
        if not (len(arrivals) and self.stations.listeners):
            return []
        channels = self._table["channel"].take(self._table.rows_of(arrivals))
        chosen = (channels & self.stations.listening[arrivals["station"]]).nonzero()[0]
        return self._receptions(arrivals.take(chosen[:most]).tolist(), from_ns)

    def for_ros(self, arrivals: Table, *, from_behaviours: bool) -> list[Reception]:
        """Return the arrivals of packets that came from outside, or of all."""
        if len(arrivals) and not from_behaviours:
            arrivals = arrivals.compress(self._table["outside"].take(self._table.rows_of(arrivals)))
        return self._receptions(arrivals.tolist(), 0)

    def remember_arrivals(self, duration_ns: int) -> int:
        """Keep all arrivals for this long. Return the place from which recall() is to go on."""
        self.memory_ns = max(self.memory_ns, duration_ns)
        return self._log.first_id + len(self._log)

    def remember(self, arrivals: Table) -> None:
        if self.memory_ns and len(arrivals):
            self._log.add(arrivals)

    def recall(self, vehicle_id: str, place: int, now_ns: int) -> tuple[list[Reception], int]:
        """Return what a vehicle has received from that place on, and where to go on next."""
        arrivals = self._log
        before_ns = now_ns + (self.delivered_ns == now_ns)
        start, end = (
            max(0, place - arrivals.first_id),
            int(arrivals["time_ns"].searchsorted(before_ns)),
        )
        own = arrivals["station"][start:end] == self.stations.numbers.get(vehicle_id)
        rows = start + np.flatnonzero(own)
        columns = (arrivals[name][rows].tolist() for name in ARRIVAL.names or ())
        return self._receptions(zip(*columns, strict=True), 0), arrivals.first_id + max(start, end)

    def _receptions(
        self, arrivals: Iterable[tuple[int, int, int, float]], from_ns: int
    ) -> list[Reception]:
        receptions, kept, first_id, names = (
            [],
            self._kept,
            self._table.first_id,
            self.stations.names,
        )
        for number, time_ns, station, rssi_dbm in arrivals:
            if time_ns >= from_ns and station in names:
                _, sender, _, channel, payload, made_ns, air_ns, _, _, _ = kept[number - first_id]
                values = names[station], channel, payload, made_ns, air_ns, time_ns, rssi_dbm
                receptions.append(Reception._make((number, sender, *values)))
        return receptions

    def note(self, time_ns: int, outcomes: Outcomes) -> None:
        """Keep a turn's outcomes for the next traffic()."""
        if len(busy := outcomes.busy):
            # Where there is no delay, several turns can end with one window.
            if time_ns <= self._window_ns:
                busy = busy[:0]
            self._window_ns = time_ns
            outcomes = outcomes._replace(busy=self.stations.note_busy(busy))
        if len(outcomes.radios):
            self.stations.note_radios(outcomes.radios)
        self._outcomes.append(outcomes)
        self._turns.append((time_ns, *map(len, outcomes)))

    def traffic(self, now_ns: int) -> Traffic:
        """Count and return what has crossed the seam since the last call."""
        tables = zip(*self._outcomes, strict=True)
        outcomes = Outcomes(
            *(joined_rows([t for t in some if len(t)] or some[:1]) for some in tables)
        )
        sends = joined_rows(self._sends)
        placements = self.stations.with_radio(self._placements)
        traffic = Traffic(self._start_ns, placements, sends, outcomes, self._turns)
        self._sends, self._outcomes, self._turns = [NO_SENDS], [Outcomes()], []
        self._count(outcomes)
        self._log.forget_before(now_ns - self.memory_ns)
        del self._kept[: self._table.forget_before(now_ns - self.memory_ns - self.timing.keep_ns)]
        self._last_air_ns = {key: ns for key, ns in self._last_air_ns.items() if ns >= now_ns}
        return traffic

    def end(self) -> None:
        """Refuse the packets that the radio has not accounted for."""
        self._refused += Counter(run_ended=len(self._queue) + self._unsettled)
        self._queue, self._unsettled = [], 0

    def _air_ns(self, packet: Packet, from_behaviour: bool, now_ns: int, spread_ns: int) -> int:
        made_ns = packet.made_ns
        air_ns = made_ns + self.timing.stack_delay_ns
        step_ns = round(round(made_ns / 1e9 / self._timestep) * self._timestep * 1e9)
        if spread_ns:
            # A packet that comes late needs its offset too, or all such would meet at `now_ns`.
            air_ns = max(air_ns, now_ns - 1)
        on_edge = abs(made_ns - step_ns) <= self._edge_ns(made_ns)
        if on_edge and spread_ns <= self.timing.edge_spread_ns:
            air_ns += self._offset(packet.sender, self.timing.edge_spread_ns)
        elif spread_ns:
            air_ns += self.ticks.offset(packet.sender, spread_ns)
        air_ns = self.recorded_air_ns.pop(self._next_id, air_ns)
        # A packet must not overtake an earlier one that the offset has delayed. A bag's packets
        # are handed over ahead of their time, so they keep an order of their own.
        key = packet.sender, from_behaviour
        self._last_air_ns[key] = air_ns = max(air_ns, self._last_air_ns.get(key, 0), now_ns - 1)
        return air_ns

    def _count(self, outcomes: Outcomes) -> None:
        table, arrivals = self._table, outcomes.arrivals
        self._sent += len(outcomes.aired)
        self._unsettled -= len(outcomes.aired) + len(outcomes.unsent)
        for number, reason in outcomes.unsent.tolist():
            self._refuse(UNSENT_REASONS[reason], self._kept[number - table.first_id].sender)
        if len(arrivals):
            rows, heard = table.rows_of(arrivals), table["heard"]
            before = np.count_nonzero(heard)
            heard[rows] = True
            self._reached += int(np.count_nonzero(heard) - before)
            latencies = arrivals["time_ns"] - table["air_ns"].take(rows)
            self._radio_latency.add_many(len(rows), int(latencies.sum()), int(latencies.max()))
