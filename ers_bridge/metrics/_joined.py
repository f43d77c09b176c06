"""Joins what crossed the radio with the packets, and with where their two ends were."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core import Floats, Rows, Snapshot, Table, log
from ..engine import StepInput
from ..radio import EVERYONE, PacketLog, Traffic, Transmission, distances, nearby
from ..vehicles import Record
from ._measure import Measure

NOT_MEASURED = -1
_MOST_CHANNELS = 1000
_ROWS_AT_ONCE = 30_000  # few enough to stay in the processor's cache


class Join:
    """Keeps the packets that may still be on air, and the places of their time."""

    def __init__(self, measure: Measure, keep_ns: int) -> None:
        self.measure, self._keep_ns = measure, keep_ns
        # `placing` is the number of the places that count for a measured packet.
        self.packets = PacketLog(
            made_ns="i8", sender="i4", receiver="i4", size="i4", channel="i4", placing="i8"
        )
        self.channels: list[str] = []  # by number; all further ones share the next number
        self._numbers: dict[str, int] = {}
        self._has_warned = False
        self.placing = 0
        self.has_measured = False
        self._places: dict[int, tuple[int, Floats]] = {}  # until when each held, and x, y and z

    def places(self, placing: int) -> Floats:
        """A station with no position has NaN, as has an extra last column for any higher number."""
        return self._places[placing][1]

    def add(self, traffic: Traffic, sent: Sequence[Transmission]) -> None:
        packets, oldest_ns = self.packets, traffic.start_ns - self._keep_ns
        packets.forget_before(oldest_ns)
        while self._places and self._places[first := next(iter(self._places))][0] < oldest_ns:
            del self._places[first]
        channels = [self._number_of(packet.channel) for packet in sent]
        packets.add(traffic.sends, channel=channels, placing=NOT_MEASURED)
        packets.transmissions += sent

        stations = traffic.stations
        places = np.full((3, int(stations["station"].max(initial=-1)) + 2), np.nan)
        places[:, stations["station"]] = stations["place"].T
        self.placing += 1
        self._places[self.placing] = traffic.end_ns, places
        if len(aired := traffic.outcomes.aired):
            rows = packets.rows_of(aired)
            measured = aired["time_ns"] >= self.measure.after_ns
            measured &= self.measure.includes(_at(places, packets["sender"][rows]))
            packets["placing"][rows[measured]] = self.placing
            self.has_measured |= bool(measured.any())

    def _number_of(self, channel: str) -> int:
        if channel not in self._numbers and len(self.channels) < _MOST_CHANNELS:
            self._numbers[channel] = len(self.channels)
            self.channels.append(channel)
        elif channel not in self._numbers and not self._has_warned:
            self._has_warned = True
            log.warning("only the first %d channels have figures of their own", _MOST_CHANNELS)
        return self._numbers.get(channel, _MOST_CHANNELS)


class Pairs:
    """Rows of a packet and a station. Each column is joined when it is first read.

    It has the columns of the radio's table, and the packet's `made_ns`, `air_ns`, `sender`,
    `receiver`, `size` and the number of its `channel`. The rows of one broadcast mostly come
    together, as a run.
    """

    def __init__(self, rows: Table, join: Join) -> None:
        self._rows, self._join = rows, join

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, column: str) -> Table:
        if column in (self._rows.dtype.names or ()):
            return self._rows[column]
        return np.repeat(self.of_runs(column), self.runs[1])

    @cached_property
    def runs(self) -> tuple[Rows, Rows]:
        """The start and the length of each run of rows with the same packet and time."""
        is_first = np.zeros(len(self), bool)
        is_first[:1] = True
        for name in {"packet", "time_ns"}.intersection(self._rows.dtype.names or ()):
            is_first[1:] |= self._rows[name][1:] != self._rows[name][:-1]
        starts = np.flatnonzero(is_first)
        return starts, np.diff(starts, append=len(self))

    def of_runs(self, column: str) -> Table:
        """Return a column of the packets, with a row for each run."""
        packets = self._join.packets
        values: Table = packets[column][self._rows["packet"][self.runs[0]] - packets.first_id]
        return values

    @property
    def measured_runs(self) -> Table:
        measured: Table = self.of_runs("placing") != NOT_MEASURED
        return measured

    def distances_m(self, rows: slice = slice(None)) -> Floats:
        """Between the ends when the packet went on air; NaN if it is not measured."""
        join, stations = self._join, self._rows["station"][rows]
        packets = join.packets.rows_of(self._rows[rows])
        placings, senders = (join.packets[name].take(packets) for name in ("placing", "sender"))
        places = join.places(join.placing)
        metres = distances(_at(places, senders), _at(places, stations))
        older = np.flatnonzero(placings != join.placing)
        metres[older] = np.nan
        older = older[placings[older] != NOT_MEASURED]
        for placing in np.unique(placings[older]).tolist():
            some, places = older[placings[older] == placing], join.places(placing)
            metres[some] = distances(_at(places, senders[some]), _at(places, stations[some]))
        return metres

    @cached_property
    def half_bins(self) -> Table:
        """The bin of each distance, among those of `Measure.halves`."""
        bins = np.empty(len(self), np.int16)
        for start in range(0, len(self), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            bins[rows] = self._join.measure.halves.bins_of(self.distances_m(rows))
        return bins


@dataclass(frozen=True)
class JoinedTable:
    """The packets and pairs from one step until the next, or a part of them if they are many.

    It is valid only until the next one is made.
    """

    step_ns: int
    given: StepInput
    snapshot: Snapshot
    starts_step: bool
    traffic: Traffic
    has_radio: bool  # if not, the traffic is empty
    records: Sequence[Record]
    join: Join

    @property
    def channels(self) -> list[str]:
        """The names of the channels so far, by number."""
        return self.join.channels

    def packet(self, number: int) -> Transmission:
        return self.join.packets.packet(number)

    def column(self, name: str, rows: Table) -> Table:
        """Return a column of the packets that these rows of the traffic name."""
        return self.join.packets[name].take(self.join.packets.rows_of(rows))

    def places_of(self, stations: Table) -> Floats:
        return _at(self.join.places(self.join.placing), stations)

    @cached_property
    def receptions(self) -> Pairs:
        return Pairs(self.traffic.outcomes.arrivals, self.join)

    @cached_property
    def losses(self) -> Pairs:
        """The lost pairs for which the radio names a cause."""
        return Pairs(self.traffic.outcomes.losses, self.join)

    @cached_property
    def measured_packets(self) -> Table:
        """The rows of those that went on air, and are measured."""
        aired = self.traffic.outcomes.aired
        return aired.compress(self.column("placing", aired) != NOT_MEASURED)

    @cached_property
    def pairs_by_channel(self) -> dict[int, Table]:
        """How many pairs the measured packets have in each half bin, received or not."""
        packets = self.measured_packets
        channels = self.column("channel", packets)
        return {
            number: self._pairs_by_bin(packets[channels == number])
            for number in np.unique(channels).tolist()
        }

    def _pairs_by_bin(self, packets: Table) -> Table:
        measure = self.join.measure.halves
        senders, receivers = self.column("sender", packets), self.column("receiver", packets)
        unicast = (receivers >= 0) & (receivers != senders)
        metres = distances(self.places_of(senders[unicast]), self.places_of(receivers[unicast]))
        counts = np.bincount(measure.bins_of(metres), minlength=measure.bins + 2)
        counts += sum(self._broadcast_pairs(senders[receivers == EVERYONE]))
        return counts

    def _broadcast_pairs(self, senders: Table) -> Iterator[Table]:
        """All broadcasts of one sender in one step have the same pairs."""
        measure, places = self.join.measure.halves, self.join.places(self.join.placing)
        last = places.shape[1] - 1
        broadcasts = np.bincount(senders.clip(max=last), minlength=last + 1)
        placed = ~np.isnan(places[0])
        others = places.compress(placed, axis=1)
        for count in np.unique(broadcasts[placed & (broadcasts > 0)]):
            here = places.compress(placed & (broadcasts == count), axis=1)
            found = np.zeros(measure.bins + 2, np.int64)
            for _, _, metres in nearby(here, others, measure.max_m):
                found += np.bincount(measure.bins_of(metres).ravel(), minlength=len(found))
            found[measure.bins] = here.shape[1] * others.shape[1] - found[: measure.bins].sum()
            found[0] -= here.shape[1]  # each was paired with itself too
            yield count * found


def _at(places: Floats, stations: Table) -> Floats:
    return places.take(stations, axis=1, mode="clip")
