"""The share of the vehicles around it that a vehicle knows of, from CAMs and CPMs."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..core import Columns, Rows, Snapshot, rounded
from ..ers import seconds
from ..its import CAM_CHANNEL, CPM_CHANNEL
from ..radio import Traffic, nearby
from ..sources.timeline import Names
from ..vehicles import Run
from ._extras import Extra
from ._keys import Measure
from ._sources import is_inside


class Awareness(Extra):
    """It gathers who has heard of whom in a window, counts the pairs at its end, and restarts."""

    def __init__(self, measure: Measure, run: Run) -> None:
        super().__init__(run)
        self._measure, self._window_ns = measure, seconds(measure.known_for_s)
        self._end_ns = max(seconds(measure.after_s), self._window_ns)
        self._bins = math.ceil(round(measure.max_m / measure.bin_m, 9))
        self._pairs, self._known = np.zeros((2, self._bins), np.int64)
        self._is_used = False
        self._start_window()

    def take(self, traffic: Traffic, snapshot: Snapshot) -> None:
        arrivals, aired = traffic.outcomes.arrivals, traffic.outcomes.aired
        while True:
            for table in (aired, arrivals):
                first, end = table["time_ns"].searchsorted(
                    (self._end_ns - self._window_ns, self._end_ns)
                )
                self._note(table[first:end], traffic)
            if self.run.radio_ns < self._end_ns:
                return
            self._count(traffic, snapshot)
            self._end_ns += self._window_ns
            self._start_window()

    def tables(self) -> dict[str, Columns]:
        if not self._is_used:
            return {}
        used, measure = np.flatnonzero(self._pairs), self._measure
        edges = np.minimum(np.arange(self._bins + 1) * measure.bin_m, measure.max_m)
        pairs, known = self._pairs[used], self._known[used]
        table = {"from_m": edges[used], "to_m": edges[used + 1], "pairs": pairs, "known": known}
        table |= {"awareness": known / pairs, "awareness_within": known.cumsum() / pairs.cumsum()}
        return {"awareness": table}

    def headline(self) -> dict[str, Any]:
        pairs = self._pairs.sum()
        share = rounded(self._known.sum() / pairs) if pairs else None
        return {"awareness": share} if self._is_used else {}

    def _start_window(self) -> None:
        self._subjects = Names()
        self._heard: list[tuple[Rows, list[int]]] = []  # stations, and whom they were told of

    def _note(self, rows: np.ndarray, traffic: Traffic) -> None:
        """Take in arrivals, or packets that went on air: a sender knows what it tells of."""
        order = np.argsort(rows["packet"], kind="stable")
        numbers, starts = np.unique(rows["packet"][order], return_index=True)
        has_stations = "station" in (rows.dtype.names or ())
        stations = np.split(rows["station"][order], starts[1:]) if has_stations else []
        for place, number in enumerate(numbers.tolist()):
            packet = self.packet(number)
            if packet.channel not in (CAM_CHANNEL, CPM_CHANNEL):
                continue
            self._is_used = True
            names = getattr(packet.payload, "subjects", ())
            if has_stations:
                told = [self._subjects[name] for name in (packet.sender, *names)]
                self._heard.append((stations[place], told))
            elif names and packet.sender in (known := self.run.radio.stations.numbers):
                told = [self._subjects[name] for name in names]
                self._heard.append((np.array([known[packet.sender]]), told))

    def _count(self, traffic: Traffic, snapshot: Snapshot) -> None:
        if not self._is_used:
            return
        stations, measure = traffic.stations, self._measure
        if measure.senders_within:
            stations = stations[is_inside(measure.senders_within, *stations["place"].T[:2])]
        subjects = self._subjects.numbers(name.decode() for name in snapshot.ids.tolist())
        knows = np.zeros((len(self._subjects), len(self.run.radio.stations)), bool)
        for hearers, told in self._heard:
            knows[np.reshape(told, (-1, 1)), hearers] = True
        places = snapshot.poses[:, :3].T
        for some, others, metres in nearby(stations["place"].T, places, measure.max_m):
            counts = (metres <= measure.max_m) & (stations["row"][some, None] != others)
            bins = np.clip(np.ceil(metres[counts] / measure.bin_m), 1, self._bins).astype(int) - 1
            known = knows[subjects[others], stations["station"][some, None]][counts]
            self._pairs += np.bincount(bins, minlength=self._bins)
            self._known += np.bincount(bins[known], minlength=self._bins)
