"""How much of its area each DENM's event has reached, and when."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..core import Columns, Snapshot, rounded
from ..its import DENM_CHANNEL, Denm, Stations, frame_of
from ..radio import Traffic, Transmission
from ..vehicles import Run
from ._extras import Extra

_DELAYS_S = np.array([digit * 10.0**power for power in range(-3, 4) for digit in (1, 2, 5)])


@dataclass
class _Event:
    origin: str
    sequence_number: int
    raised_ns: int
    waiting: set[int]  # the stations in its area that it has not reached
    delays_ns: list[int] = field(default_factory=list)


class DenmReach(Extra):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._stations = run.world.part(Stations)
        self._events: dict[tuple[int, int], _Event] = {}

    def take(self, traffic: Traffic, snapshot: Snapshot) -> None:
        arrivals = traffic.outcomes.arrivals
        numbers = np.union1d(traffic.sends["packet"], arrivals["packet"]).tolist()
        events = {
            number: event
            for number in numbers
            if self.packet(number).channel == DENM_CHANNEL
            and (event := self._event_of(self.packet(number), traffic, snapshot))
        }
        own = arrivals[np.isin(arrivals["packet"], list(events))] if events else arrivals[:0]
        for number, time_ns, station, _ in own.tolist():
            if station in (event := events[number]).waiting:
                event.waiting.remove(station)
                event.delays_ns.append(time_ns - event.raised_ns)

    def tables(self) -> dict[str, Columns]:
        rows = []
        for one in self._events.values():
            delays_s, vehicles = (
                np.array(one.delays_ns) / 1e9,
                len(one.waiting) + len(one.delays_ns),
            )
            left_s = (self.run.radio_ns - one.raised_ns) / 1e9
            for delay_s in _DELAYS_S[: _DELAYS_S.searchsorted(left_s) + 1].round(3).tolist():
                reached = int((delays_s <= delay_s).sum())
                share = reached / vehicles if vehicles else np.nan
                head = one.origin, one.sequence_number, one.raised_ns / 1e9
                rows.append((*head, delay_s, vehicles, reached, share))
        names = ("origin", "sequence_number", "raised_s", "delay_s", "vehicles", "reached", "share")
        columns = zip(names, zip(*rows, strict=True), strict=False)
        table = {name: np.array(own, object if name == "origin" else None) for name, own in columns}
        return {"denm": table} if rows else {}

    def headline(self) -> dict[str, Any]:
        delays_ns = [delay_ns for one in self._events.values() for delay_ns in one.delays_ns]
        vehicles = len(delays_ns) + sum(len(one.waiting) for one in self._events.values())
        figures = {
            "denm_share": rounded(len(delays_ns) / vehicles) if vehicles else None,
            "denm_delay_mean_s": rounded(np.mean(delays_ns) / 1e9) if delays_ns else None,
        }
        return figures if self._events else {}

    def _event_of(
        self, packet: Transmission, traffic: Traffic, snapshot: Snapshot
    ) -> _Event | None:
        with suppress(ValueError):
            frame = frame_of(packet.payload)
            if frame and frame.area and isinstance(denm := frame.message, Denm):
                if denm.is_terminated:
                    return None
                if denm.action not in self._events:
                    stations = traffic.stations
                    centre = self._stations.earth.locate(*frame.area[:2])[:2]
                    inside = np.hypot(*(stations["place"][:, :2] - centre).T) <= frame.area.radius_m
                    inside &= snapshot.ids[stations["row"]] != packet.sender.encode()
                    waiting = set(stations["station"][inside].tolist())
                    head = packet.sender, denm.sequence_number, packet.air_ns
                    self._events[denm.action] = _Event(*head, waiting)
                return self._events[denm.action]
        return None
