"""Works out who could have received each packet, who did, and how long it took."""

from __future__ import annotations

from array import array
from collections import Counter, deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core import EMPTY, Floats, Snapshot, texts
from ..radio import KEEP_NS
from ..recording import RecordedStep

Counts = NDArray[np.int64]

FARTHEST_M = 100_000

_PAIRS_AT_ONCE = 1_000_000
_MOST_BINS = 40
_WIDTHS_M = [digit * 10**power for power in range(4) for digit in (1, 2, 5)]


@dataclass(slots=True)
class _SentPacket:
    sender: str
    receiver: str
    made_ns: int
    air_ns: int
    arrivals: list[tuple[str, int]] = field(default_factory=list)


class Curve(NamedTuple):
    """Bin i holds the distances above i * width_m, up to and including (i + 1) * width_m."""

    width_m: int
    chances: Counts
    received: Counts
    chances_beyond: int
    received_beyond: int


class Delivery:
    """Takes the steps in order. Only packets that may yet be received are held.

    A chance is a packet and a vehicle that it was meant for, present with a radio when it
    went on air.

    `packets` and `receptions` count those that are in the ratio as "counted", and the others by
    the reason why they are not. `no_radio` are the ids that are known from the start to have none.
    """

    def __init__(self, unsent: Collection[int], no_radio: Iterable[str] = ()) -> None:
        self.ever_without_radio = set(no_radio)
        self._no_radio = frozenset(no_radio)
        self.packets: Counter[str] = Counter()
        self.receptions: Counter[str] = Counter()
        self.radio_ns = array("q")  # for each first arrival of a packet at a receiver
        self.stepping_ns = array("q")  # for the same arrivals
        # These have a count for each metre of distance, and a last one for all that is farther.
        self._chances: Counts = np.zeros(FARTHEST_M + 1, np.int64)
        self._received: Counts = np.zeros(FARTHEST_M + 1, np.int64)
        self._unsent = unsent
        self._flights: dict[int, _SentPacket] = {}
        self._waiting: list[tuple[int, int]] = []
        self._aired: deque[tuple[int, Snapshot, frozenset[str], list[int]]] = deque()
        self._snapshot = EMPTY
        self._time_ns = self._longest_ns = 0

    def add(self, step: RecordedStep) -> None:
        # `radios` describes the previous step's vehicles, so apply it before moving on.
        if step.radios:
            lacking = {name for name, has_radio in step.radios.items() if not has_radio}
            self._no_radio = self._no_radio.difference(step.radios) | lacking
            self.ever_without_radio |= lacking
        # A simulator holds a step's poses from that step's time until just before the next one's.
        aired = []
        while self._waiting and self._waiting[0][0] < step.time_ns:
            aired.append(heappop(self._waiting)[1])
        if aired:
            self._aired.append((step.time_ns, self._snapshot, self._no_radio, aired))
        self._time_ns, self._snapshot = step.time_ns, step.given.snapshot or EMPTY

        for heard in step.receptions:
            self._flights[heard.packet_id].arrivals.append((heard.receiver, heard.arrived_ns))
            self._longest_ns = max(self._longest_ns, heard.arrived_ns - heard.air_ns)
        for sent in step.transmissions:
            if sent.packet_id in self._unsent:
                self.packets["unsent"] += 1
                continue
            flight = _SentPacket(sent.sender, sent.receiver, sent.made_ns, sent.air_ns)
            self._flights[sent.packet_id] = flight
            heappush(self._waiting, (sent.air_ns, sent.packet_id))

        # Count the packets that the bridge had forgotten by now: no more receptions can follow.
        while self._aired and self._aired[0][0] + KEEP_NS < step.time_ns:
            _, snapshot, no_radio, numbers = self._aired.popleft()
            self._settle(snapshot, no_radio, map(self._flights.pop, numbers))

    def finish(self, longest_ns: int = 0) -> None:
        """Settle the rest. `longest_ns` is a radio latency that the steps may not have shown.

        Packets that went on air near the end are left out, received or not. Keeping only the
        received ones would raise the ratio.
        """
        latest_ns = self._time_ns - max(self._longest_ns, longest_ns)
        for _, snapshot, no_radio, numbers in self._aired:
            early = [number for number in numbers if self._flights[number].air_ns < latest_ns]
            self._settle(snapshot, no_radio, map(self._flights.pop, early))
        self.packets["under_way"] += len(self._flights)
        self.receptions["under_way"] += sum(len(one.arrivals) for one in self._flights.values())

    def curve(self) -> Curve:
        """Return bins of a round width, to somewhat past the farthest reception."""
        chances, received = self._chances[:-1], self._received[:-1]
        reach = int(np.flatnonzero(chances).max(initial=0)) + 1
        if received.any():
            reach = min(reach, (int(np.flatnonzero(received)[-1]) + 1) * 5 // 4 + 1)
        width = next(width for width in _WIDTHS_M if reach <= width * _MOST_BINS)
        end = -(-reach // width) * width
        return Curve(
            width,
            chances[:end].reshape(-1, width).sum(axis=1),
            received[:end].reshape(-1, width).sum(axis=1),
            int(self._chances[end:].sum()),
            int(self._received[end:].sum()),
        )

    def _settle(
        self, snapshot: Snapshot, no_radio: frozenset[str], flights: Iterable[_SentPacket]
    ) -> None:
        if no_radio:
            snapshot = snapshot.take(~np.isin(snapshot.ids, texts(no_radio)))
        rows = rows_by_id(snapshot)
        broadcasters: list[int] = []
        unicasts: list[tuple[int, int]] = []
        delivered: list[tuple[int, int]] = []
        for flight in flights:
            receivers = self._note_arrivals(flight)
            sender, addressee = rows.get(flight.sender), rows.get(flight.receiver)
            if sender is None or (flight.receiver and addressee in (None, sender)):
                reason = "no_radio" if flight.receiver in no_radio else "no_pose"
                self.packets[reason] += 1
                self.receptions[reason] += len(receivers)
                continue
            self.packets["counted"] += 1
            if flight.receiver:
                unicasts.append((sender, rows[flight.receiver]))
            else:
                broadcasters.append(sender)
            for name in receivers:
                if name == flight.sender or flight.receiver not in ("", name):
                    self.receptions["overheard"] += 1
                elif name in rows:
                    delivered.append((sender, rows[name]))
                else:
                    self.receptions["no_pose"] += 1
        self.receptions["counted"] += len(delivered)

        places = snapshot.poses[:, :3]
        for counts, pairs in ((self._chances, unicasts), (self._received, delivered)):
            ends = np.array(pairs, np.intp).reshape(-1, 2)
            _count(counts, places[ends[:, 0]], places[ends[:, 1]])
        batch = max(1, _PAIRS_AT_ONCE // max(1, len(places)))
        for start in range(0, len(broadcasters), batch):
            _count(self._chances, places[broadcasters[start : start + batch], None], places)
        self._chances[0] -= len(broadcasters)  # each was paired with itself too

    def _note_arrivals(self, flight: _SentPacket) -> Collection[str]:
        """Note the latency of the first arrival at each receiver, and return the receivers."""
        first: dict[str, int] = {}
        for name, time_ns in flight.arrivals:
            first[name] = min(time_ns, first.get(name, time_ns))
        self.receptions["repeated"] += len(flight.arrivals) - len(first)
        self.radio_ns.extend([time_ns - flight.air_ns for time_ns in first.values()])
        self.stepping_ns.extend([flight.air_ns - flight.made_ns] * len(first))
        return first


def rows_by_id(snapshot: Snapshot) -> dict[str, int]:
    return {name.decode(): row for row, name in enumerate(snapshot.ids.tolist())}


def _count(counts: Counts, here: Floats, there: Floats) -> None:
    """Add the distances between two arrays of places, which are broadcast against each other."""
    with np.errstate(over="ignore"):
        squares = sum((here[..., axis] - there[..., axis]) ** 2 for axis in range(3))
    metres = np.clip(np.ceil(np.sqrt(squares)) - 1, 0, FARTHEST_M).astype(np.intp)
    found = np.bincount(metres.ravel())
    counts[: len(found)] += found
