"""Turns a recording with step timing into traffic, so that the same metrics measure it."""

from __future__ import annotations

from collections import Counter, OrderedDict
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from ..core import EMPTY
from ..ers import seconds
from ..radio import (
    AIRED,
    ARRIVAL,
    EVERYONE,
    KEEP_NS,
    PLACEMENT,
    SEND,
    Outcomes,
    Reception,
    Traffic,
    Transmission,
)
from ._format import RECEPTIONS
from ._recording import RecordedStep, Recording


class _Aired(NamedTuple):
    air_ns: int
    addressee: str
    fate: str
    present: set[str]
    heard_by: set[str]


class SteppedTraffic:
    """Takes the steps in order.

    `packets` and `receptions` count those that are in the delivery ratio as "counted", and the
    others by the reason why they are not. Packets that may be under way at the end are left out,
    received or not, because keeping only the received ones would raise the ratio.
    """

    def __init__(self, recording: Recording) -> None:
        self.packets: Counter[str] = Counter()
        self.receptions: Counter[str] = Counter()
        self._no_radio: set[str] = set()
        self._look_ahead(recording)
        self.ever_without_radio = set(self._no_radio)
        self._stations: dict[str, int] = {}
        self._last: RecordedStep | None = None
        self._waiting: list[tuple[int, int, Transmission]] = []
        self._aired: OrderedDict[int, _Aired] = OrderedDict()
        self._early: list[Reception] = []  # of packets that went on air at the last step's time

    def until(self, step: RecordedStep) -> Traffic | None:
        """Return the traffic from the step before to this one."""
        last, self._last = self._last, step
        # `radios` describes the vehicles of the step before.
        lacking = {name for name, has_radio in step.radios.items() if not has_radio}
        self._no_radio = self._no_radio.difference(step.radios) | lacking
        self.ever_without_radio |= lacking
        if last is None:
            return None
        snapshot = last.given.snapshot or EMPTY
        names = [name.decode() for name in snapshot.ids.tolist()]
        rows = [row for row, name in enumerate(names) if name not in self._no_radio]
        stations = np.zeros(len(rows), PLACEMENT)
        stations["row"], stations["place"] = rows, snapshot.poses[rows, :3]
        stations["station"] = [self._station(names[row]) for row in rows]
        sends = np.array([self._send(packet) for packet in last.transmissions], SEND)
        aired = self._air(step.time_ns, {names[row] for row in rows})
        heard = sorted(self._early + step.receptions, key=lambda reception: reception.arrived_ns)
        self._early = [reception for reception in heard if reception.air_ns >= step.time_ns]
        due = (reception for reception in heard if reception.air_ns < step.time_ns)
        arrivals = list(filter(None, map(self._arrival, due)))
        outcomes = Outcomes(np.array(aired, AIRED), np.array(arrivals, ARRIVAL))
        # The links must not seem silent while their packets are left out.
        start_ns, end_ns = (min(own.time_ns, self._cutoff_ns) for own in (last, step))
        return Traffic(start_ns, end_ns, stations, sends, outcomes)

    def finish(self) -> None:
        last = self._last.transmissions if self._last else []
        self.packets["under_way"] += len(self._waiting) + len(last)

    def _look_ahead(self, recording: Recording) -> None:
        """Find the packets that will be unsent, and the longest latency."""
        self._unsent: dict[int, str] = {}
        tells_radios, longest_ns = False, 0
        if recording.summary and (latency := recording.summary["packets"]["radio_latency"]):
            longest_ns = seconds(latency["max"])
        for step in recording.steps() if recording.summary else recording.steps(RECEPTIONS):
            self._unsent.update(step.unsent)
            tells_radios |= bool(step.radios)
            longest_ns = max([longest_ns, *(r.arrived_ns - r.air_ns for r in step.receptions)])
        self._cutoff_ns = recording.duration_ns - longest_ns
        # A client need not say who has no radio, but it refuses the packets of such a sender.
        if "no_radio" in self._unsent.values() and not tells_radios:
            sent = (packet for step in recording.steps() for packet in step.transmissions)
            fates = {(packet.sender, self._unsent.get(packet.packet_id)) for packet in sent}
            refused = {name for name, reason in fates if reason == "no_radio"}
            self._no_radio = {name for name in refused if (name, None) not in fates}

    def _station(self, name: str) -> int:
        return self._stations.setdefault(name, len(self._stations))

    def _send(self, sent: Transmission) -> tuple[int, ...]:
        if sent.packet_id in self._unsent:
            self.packets["unsent"] += 1
        else:
            heappush(self._waiting, (sent.air_ns, sent.packet_id, sent))
        receiver = self._station(sent.receiver) if sent.receiver else EVERYONE
        ends = self._station(sent.sender), receiver
        return sent.packet_id, sent.made_ns, sent.air_ns, 0, *ends, len(sent.payload), 0, 0

    def _air(self, until_ns: int, present: set[str]) -> list[tuple[int, int]]:
        """A simulator holds a step's poses from that step's time until just before the next."""
        aired = []
        while self._waiting and self._waiting[0][0] < until_ns:
            air_ns, number, sent = heappop(self._waiting)
            fate, to = "counted", sent.receiver
            if air_ns >= self._cutoff_ns:
                fate = "under_way"
            elif sent.sender not in present or (to and (to not in present or to == sent.sender)):
                fate = "no_radio" if to in self._no_radio else "no_pose"
            self.packets[fate] += 1
            self._aired[number] = _Aired(air_ns, to, fate, present, set())
            if fate != "under_way":
                aired.append((number, air_ns))
        while self._aired and next(iter(self._aired.values())).air_ns + 2 * KEEP_NS < until_ns:
            self._aired.popitem(last=False)
        return aired

    def _arrival(self, heard: Reception) -> tuple[int, int, int, float] | None:
        _, addressee, fate, present, heard_by = self._aired[heard.packet_id]
        name = heard.receiver
        if name in heard_by:
            fate = "repeated"
        elif name == heard.sender or addressee not in ("", name):
            fate = "overheard"
        elif fate == "counted" and name not in present:
            fate = "no_pose"
        heard_by.add(name)
        self.receptions[fate] += 1
        if fate in ("repeated", "overheard", "under_way"):
            return None
        return heard.packet_id, heard.arrived_ns, self._station(name), heard.rssi_dbm
