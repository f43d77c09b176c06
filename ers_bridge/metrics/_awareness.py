"""The share of the vehicles around it that a vehicle knows of, from the packets that it heard."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from ..core import Columns, Rows, Table, rounded
from ..ers import seconds
from ..its import DENM_CHANNEL
from ..radio import nearby
from ..vehicles import WARNING_CHANNEL
from ._joined import JoinedTable
from ._metric import Context, Metric

# These tell of an event, and not of the vehicle that sends or forwards them.
_EVENT_CHANNELS = (DENM_CHANNEL, WARNING_CHANNEL)


class Awareness(Metric):
    """It gathers who has heard of whom in a window, counts the pairs at its end, and restarts."""

    table_names = ("awareness",)

    @classmethod
    def applies_to(cls, context: Context) -> bool:
        return context.timing.is_exact

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._window_ns = seconds(self.measure.known_for_s)
        self._end_ns = max(self.measure.after_ns, self._window_ns)
        # These count pairs by bin.
        self._pairs, self._known = np.zeros((2, self.measure.bins), np.int64)
        self._known_by_channel: dict[str, Rows] = {}
        # By channel, and by the id of the vehicle that was told of: the stations that heard it.
        self._hearers: dict[str, dict[str, list[Table]]] = {}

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
            if self._known_by_channel:
                self._count(table)
            self._end_ns += self._window_ns
            self._hearers = {}

    def tables(self) -> dict[str, Columns]:
        if not self._known_by_channel:
            return {}
        used = np.flatnonzero(self._pairs)
        pairs, known = self._pairs[used], self._known[used]
        table = self.measure.edges(used)
        table |= {"pairs": pairs, "known": known}
        table |= {"awareness": known / pairs, "awareness_within": known.cumsum() / pairs.cumsum()}
        return {"awareness": table}

    def headline(self) -> dict[str, Any]:
        return self._figures(self._known) if self._known_by_channel else {}

    def by_channel(self) -> dict[str, dict[str, Any]]:
        return {name: self._figures(known) for name, known in self._known_by_channel.items()}

    def _figures(self, known: Rows) -> dict[str, Any]:
        def share_within(metres: float) -> float | None:
            bins = slice(int(self.measure.bins_of(np.array([metres]))[0]) + 1)
            pairs = self._pairs[bins].sum()
            is_measured = pairs and metres <= self.measure.max_m
            return rounded(known[bins].sum() / pairs) if is_measured else None

        named = self.measure.named_m.items()
        figures = {f"awareness_within_{name}": share_within(metres) for name, metres in named}
        return {"awareness": share_within(self.measure.max_m), **figures}

    def _note(self, table: JoinedTable, packets: Table, stations: Table) -> None:
        """Each of these stations knows of its packet's sender, and of all that it tells of."""
        if not len(packets):
            return
        # The rows of one packet mostly come together.
        starts = [0, *(np.flatnonzero(packets[1:] != packets[:-1]) + 1).tolist()]
        stations, ends = stations.copy(), [*starts[1:], len(packets)]
        for number, start, end in zip(packets[starts].tolist(), starts, ends, strict=True):
            packet = table.packet(number)
            if (channel := packet.channel) in _EVENT_CHANNELS:
                continue
            if channel not in self._hearers:
                self._hearers[channel] = defaultdict(list)
                self._known_by_channel.setdefault(channel, np.zeros_like(self._known))
            hearers, own = self._hearers[channel], stations[start:end]
            for name in (packet.sender, *getattr(packet.payload, "subjects", ())):
                hearers[name].append(own)

    def _count(self, table: JoinedTable) -> None:
        measure, stations = self.measure, table.traffic.stations
        stations = stations[measure.includes(stations["place"].T)]
        names = [name.decode() for name in table.snapshot.ids.tolist()]
        places = table.snapshot.poses[:, :3].T
        for rows, near, metres in nearby(places, stations["place"].T, measure.max_m):
            is_pair = (metres <= measure.max_m) & (rows[:, None] != stations["row"][near])
            bins = measure.bins_of(metres[is_pair])
            subjects, is_known = [names[row] for row in rows.tolist()], np.zeros(len(bins), bool)
            for channel, hearers in self._hearers.items():
                known = _has_heard(hearers, subjects, stations["station"][near])[is_pair]
                self._known_by_channel[channel] += np.bincount(bins[known], minlength=measure.bins)
                is_known |= known
            self._pairs += np.bincount(bins, minlength=measure.bins)
            self._known += np.bincount(bins[is_known], minlength=measure.bins)


def _has_heard(hearers: dict[str, list[Table]], subjects: list[str], stations: Table) -> Table:
    """Return a row for each subject, which tells which of the stations have heard of it."""
    found = np.zeros((len(subjects), len(stations)), bool)
    beyond = int(stations.max(initial=-1)) + 1  # stands for all higher numbers
    for row, name in enumerate(subjects):
        if name in hearers:
            has_heard = np.zeros(beyond + 1, bool)
            has_heard.put(np.concatenate(hearers[name]), True, mode="clip")
            found[row] = has_heard.take(stations)
    return found
