"""The run's end of a radio with exact timing: turns packets into rows, and rows into receptions."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core import BridgeError, Table, joined_rows
from ._outbox import Outbox
from ._packet_table import PacketTable
from ._packets import Packet, Reception, Transmission
from ._seam import (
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


class ExactInterface(Outbox):
    """A packet reaches its radio a stack delay after it is made."""

    def __init__(self, timing: Timing, timestep: float, **common: Any) -> None:
        super().__init__(**common)
        self.timing = timing
        self.stations = Stations(self._seed, timing.keep_ns)
        self._timestep = timestep
        self._table = PacketTable(channel="u8", heard=bool)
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

    def busy_ratio(self, vehicle_id: str) -> float:
        return self.stations.busy_ratio(vehicle_id)

    def place(self, time_ns: int, placements: Table) -> None:
        self._start_ns, self._placements, self._moved = time_ns, placements, True

    def transmit(self, now_ns: int, absence: Callable[[str], str | None]) -> list[Transmission]:
        """Empty the queue. The radio has run all before `now_ns`."""
        if not self._queue:
            return []
        numbers, bit_of = self.stations.numbers, self.stations.bit_of
        transmissions, rows = [], []
        for packet, from_behaviour in self._queue:
            made_ns, sender, receiver, channel, payload, priority, power_dbm = packet
            if sender not in numbers:
                self._refuse(absence(sender) or "no_radio", sender)
                continue
            air_ns = self._air_ns(packet, from_behaviour, now_ns)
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
        self._queue, self._queued_bytes = [], 0
        sends = np.array(rows, SEND)
        self._table.add(sends, heard=False)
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

    def check(self, outcomes: Outcomes) -> None:
        """Refuse outcomes from outside this process that name no packet or no station."""
        for table in filter(len, outcomes):
            for column, first, count in (
                ("packet", self._table.first_id, len(self._table)),
                ("station", 0, len(self.stations)),
            ):
                if column in (table.dtype.names or ()):
                    wrong = table[column][
                        (table[column] < first) | (table[column] >= first + count)
                    ]
                    if len(wrong):
                        raise BridgeError(
                            "bad_frame", f"there is no {column} {wrong[0]} to report on"
                        )

    def listened(self, arrivals: Table, from_ns: int) -> list[Reception]:
        """Return the arrivals from this time on whose station may listen to their channel."""
        if not (len(arrivals) and self.stations.listeners):
            return []
        table, names = self._table, self.stations.names
        channels = table["channel"].take(table.rows_of(arrivals))
        chosen = (channels & self.stations.listening[arrivals["station"]]).nonzero()[0]
        receptions, kept, first_id = [], self._kept, table.first_id
        for number, time_ns, station, rssi_dbm in arrivals.take(chosen).tolist():
            if time_ns >= from_ns:
                _, sender, _, channel, payload, made_ns, air_ns, _, _, _ = kept[number - first_id]
                receptions.append(
                    Reception._make(
                        (
                            number,
                            sender,
                            names[station],
                            channel,
                            payload,
                            made_ns,
                            air_ns,
                            time_ns,
                            rssi_dbm,
                        )
                    )
                )
        return receptions

    def note(self, time_ns: int, outcomes: Outcomes) -> None:
        """Keep a turn's outcomes for the next traffic()."""
        if len(outcomes.busy):
            outcomes = outcomes._replace(busy=self.stations.note_busy(outcomes.busy))
        self._outcomes.append(outcomes)
        self._turns.append((time_ns, *map(len, outcomes)))

    def traffic(self, now_ns: int) -> Traffic:
        """Count and return what has crossed the seam since the last call."""
        tables = zip(*self._outcomes, strict=True)
        outcomes = Outcomes(
            *(joined_rows([t for t in some if len(t)] or some[:1]) for some in tables)
        )
        sends = joined_rows(self._sends)
        traffic = Traffic(self._start_ns, self._placements, sends, outcomes, self._turns)
        self._sends, self._outcomes, self._turns = [NO_SENDS], [Outcomes()], []
        self._count(outcomes)
        del self._kept[: self._table.forget_before(now_ns - self.timing.keep_ns)]
        self._last_air_ns = {key: ns for key, ns in self._last_air_ns.items() if ns >= now_ns}
        return traffic

    def end(self) -> None:
        """Refuse the packets that the radio has not accounted for."""
        self._refused += Counter(run_ended=len(self._queue) + self._unsettled)
        self._queue, self._unsettled = [], 0

    def _air_ns(self, packet: Packet, from_behaviour: bool, now_ns: int) -> int:
        made_ns = packet.made_ns
        air_ns = made_ns + self.timing.stack_delay_ns
        step_ns = round(round(made_ns / 1e9 / self._timestep) * self._timestep * 1e9)
        if abs(made_ns - step_ns) <= self._edge_ns(made_ns):
            air_ns += self._offset(packet.sender, self.timing.edge_spread_ns)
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
