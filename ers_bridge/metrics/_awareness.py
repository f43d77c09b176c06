"""The share of the vehicles around it that a vehicle knows of, from CAMs and CPMs."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import Columns, Rows, Table, rounded
from ..ers import seconds
from ..its import CAM_CHANNEL, CPM_CHANNEL
from ..radio import nearby
from ._joined import JoinedTable
from ._metric import Context, Metric


class Awareness(Metric):
    """It gathers who has heard of whom in a window, counts the pairs at its end, and restarts."""

    table_names = ("awareness",)

    @classmethod
    def applies_to(cls, context: Context) -> bool:
        return bool(context.site) and context.timing.is_exact

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._window_ns = seconds(self.measure.known_for_s)
        self._end_ns = max(self.measure.after_ns, self._window_ns)
        self._pairs, self._known = np.zeros((2, self.measure.bins), np.int64)
        self._is_used = False
        self._start_window()

    def add(self, table: JoinedTable) -> None:
        outcomes = table.traffic.outcomes
        while table.has_radio:
            window_ns = self._end_ns - self._window_ns, self._end_ns
            aired, arrivals = (
                rows[slice(*rows["time_ns"].searchsorted(window_ns))]
                for rows in (outcomes.aired, outcomes.arrivals)
            )
            self._note(table, aired["packet"], table.column("sender", aired))  # it knows its own
            self._note(table, arrivals["packet"], arrivals["station"])
            if table.traffic.end_ns < self._end_ns:
                return
            if self._is_used:
                self._count(table)
            self._end_ns += self._window_ns
            self._start_window()

    def tables(self) -> dict[str, Columns]:
        if not self._is_used:
            return {}
        used = np.flatnonzero(self._pairs)
        pairs, known = self._pairs[used], self._known[used]
        table = self.measure.edges(used)
        table |= {"pairs": pairs, "known": known}
        table |= {"awareness": known / pairs, "awareness_within": known.cumsum() / pairs.cumsum()}
        return {"awareness": table}

    def headline(self) -> dict[str, Any]:
        pairs = self._pairs.sum()
        share = rounded(self._known.sum() / pairs) if pairs else None
        return {"awareness": share} if self._is_used else {}

    def _start_window(self) -> None:
        self._subjects: dict[str, int] = {}  # numbers the vehicles that were told of
        self._heard: list[tuple[Rows, list[int]]] = []  # stations, and whom they were told of

    def _note(self, table: JoinedTable, packets: Table, stations: Table) -> None:
        """Each of these stations knows all that its packet tells of."""
        order, subjects = np.argsort(packets, kind="stable"), self._subjects
        numbers, starts = np.unique(packets[order], return_index=True)
        hearers = np.split(stations[order], starts[1:])
        for number, own in zip(numbers.tolist(), hearers, strict=False):
            packet = table.packet(number)
            if packet.channel in (CAM_CHANNEL, CPM_CHANNEL):
                self._is_used = True
                names = packet.sender, *getattr(packet.payload, "subjects", ())
                self._heard.append((own, [subjects.setdefault(n, len(subjects)) for n in names]))

    def _count(self, table: JoinedTable) -> None:
        stations, measure = table.traffic.stations, self.measure
        # The extra last row and column are for those not told of, and for stations that have left.
        last = int(stations["station"].max(initial=-1)) + 1
        knows = np.zeros((len(self._subjects) + 1, last + 1), bool)
        for hearers, told in self._heard:
            knows[np.reshape(told, (-1, 1)), np.minimum(hearers, last)] = True
        names = table.snapshot.ids.tolist()
        subjects = np.array([self._subjects.get(name.decode(), -1) for name in names], np.intp)
        stations = stations[measure.includes(stations["place"].T)]
        places = table.snapshot.poses[:, :3].T
        for some, others, metres in nearby(stations["place"].T, places, measure.max_m):
            counts = (metres <= measure.max_m) & (stations["row"][some, None] != others)
            bins = measure.bins_of(metres[counts])
            known = knows[subjects[others], stations["station"][some, None]][counts]
            self._pairs += np.bincount(bins, minlength=measure.bins)
            self._known += np.bincount(bins[known], minlength=measure.bins)
