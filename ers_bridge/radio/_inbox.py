"""The run's end of the seam for what arrives: rows become receptions, for those who want them."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..core import Table
from ._packets import Reception
from ._rolling_table import PacketLog, RollingTable
from ._seam import ARRIVAL
from ._stations import Stations


class Inbox:
    def __init__(self, packets: PacketLog, stations: Stations) -> None:
        self._packets, self._stations = packets, stations
        # Arrivals that are looked up when a behaviour asks, in place of being events.
        self._arrivals = RollingTable("time_ns", packet="i8", station="i4", rssi_dbm="f4")
        self.memory_ns = 0
        self.delivered_ns = -1  # the last instant whose receptions have entered the behaviours

    def listened(self, arrivals: Table, from_ns: int, most: int | None = None) -> list[Reception]:
        """Return the arrivals from this time on whose station may listen to their channel."""
        if not (len(arrivals) and self._stations.listeners):
            return []
        channels = self._packets["channel"].take(self._packets.rows_of(arrivals))
        chosen = (channels & self._stations.listening[arrivals["station"]]).nonzero()[0]
        return self._receptions(arrivals.take(chosen[:most]).tolist(), from_ns)

    def for_feed(self, arrivals: Table, *, from_behaviours: bool) -> list[Reception]:
        """Return the arrivals of packets that came from outside, or of all."""
        if len(arrivals) and not from_behaviours:
            outside = self._packets["outside"].take(self._packets.rows_of(arrivals))
            arrivals = arrivals.compress(outside)
        return self._receptions(arrivals.tolist(), 0)

    def start_remembering(self, duration_ns: int) -> int:
        """Keep all arrivals for this long. Return the place from which recall() is to go on."""
        self.memory_ns = max(self.memory_ns, duration_ns)
        return self._arrivals.first_id + len(self._arrivals)

    def remember(self, arrivals: Table) -> None:
        if self.memory_ns and len(arrivals):
            self._arrivals.add(arrivals)

    def recall(self, vehicle_id: str, place: int, now_ns: int) -> tuple[list[Reception], int]:
        """Return what a vehicle has received from that place on, and where to go on next."""
        arrivals = self._arrivals
        before_ns = now_ns + 1 if self.delivered_ns == now_ns else now_ns
        start = max(0, place - arrivals.first_id)
        end = int(arrivals["time_ns"].searchsorted(before_ns))
        own = arrivals["station"][start:end] == self._stations.numbers.get(vehicle_id)
        rows = start + np.flatnonzero(own)
        columns = (arrivals[name][rows].tolist() for name in ARRIVAL.names or ())
        return self._receptions(zip(*columns, strict=True), 0), arrivals.first_id + max(start, end)

    def forget(self, now_ns: int, keep_ns: int) -> None:
        """Drop the arrivals and the packets that nobody can ask for any more."""
        self._arrivals.forget_before(now_ns - self.memory_ns)
        self._packets.forget_before(now_ns - self.memory_ns - keep_ns)

    def _receptions(
        self, arrivals: Iterable[tuple[int, int, int, float]], from_ns: int
    ) -> list[Reception]:
        receptions, names = [], self._stations.names
        sent, first_id = self._packets.transmissions, self._packets.first_id
        for number, time_ns, station, rssi_dbm in arrivals:
            if time_ns >= from_ns and station in names and number >= first_id:
                _, sender, _, channel, payload, made_ns, air_ns, _, _, _ = sent[number - first_id]
                values = names[station], channel, payload, made_ns, air_ns, time_ns, rssi_dbm
                receptions.append(Reception._make((number, sender, *values)))
        return receptions
