"""Delivery, age, latency and the busy ratio, from the traffic of any radio.

docs/results.md defines each.
"""

from __future__ import annotations

import itertools
import math
from array import array
from typing import Any

import numpy as np

from ..core import Columns, Floats, Table, rounded
from ..ers import seconds
from ..radio import (
    BUSY_WINDOW_NS,
    EVERYONE,
    LOSS_CAUSES,
    RollingTable,
    Timing,
    Traffic,
    distances,
    nearby,
)
from ._age import BLOCK_BITS, Age
from ._distribution import Distribution
from ._keys import Measure
from ._sources import is_inside

_NOT_MEASURED = -1
_AGE_COLUMNS = ("gaps", "age_mean_s", "age_p95_s", "gap_mean_s", "gap_p95_s")


class Metrics:
    """After the bins of distance come two more: for what is farther, and for what is no pair."""

    def __init__(self, measure: Measure, timing: Timing) -> None:
        self._measure, self._timing = measure, timing
        self._bins = bins = math.ceil(round(measure.max_m / measure.bin_m, 9))
        # `step` says whose positions count for a packet.
        self._packets = RollingTable("air_ns", made_ns="i8", sender="i4", receiver="i4", step="i8")
        self._places: dict[int, tuple[int, Floats]] = {}  # by step: its time, and x, y and z
        self._steps = 0
        self._pairs = np.zeros(bins + 2, np.int64)
        self._received = np.zeros(bins + 2, np.int64)
        self._lost = np.zeros((len(LOSS_CAUSES), bins + 2), np.int64)
        self._age = Age(bins)
        self._latency, self._sending_delay = Distribution(), Distribution()
        self._busy = array("d")  # for each window: its end, stations, mean and maximum
        self.packets = 0  # that are measured

    def add(self, traffic: Traffic) -> None:
        outcomes, packets = traffic.outcomes, self._packets
        self._forget_before(traffic.start_ns - self._timing.keep_ns)
        packets.add(traffic.sends, step=_NOT_MEASURED)
        stations = traffic.stations
        # A station with no position has NaN, as has the extra last column, for any higher number.
        places = np.full((3, int(stations["station"].max(initial=-1)) + 2), np.nan)
        places[:, stations["station"]] = stations["place"].T
        self._steps += 1
        self._places[self._steps] = traffic.start_ns, places

        if len(aired := outcomes.aired):
            rows = packets.rows_of(aired)
            senders = packets["sender"][rows]
            measured = (aired["time_ns"] >= seconds(self._measure.after_s)) & self._is_within(
                places, senders
            )
            packets["step"][rows[measured]] = self._steps
            self.packets += int(measured.sum())
            self._count_pairs(places, senders[measured], packets["receiver"][rows[measured]])
        if len(outcomes.arrivals):
            self._count_arrivals(outcomes.arrivals)
        if len(losses := outcomes.losses):
            bins = self._bins_of(packets.rows_of(losses), losses["station"])
            cells = losses["cause"] * (self._bins + 2) + bins
            self._lost += np.bincount(cells, minlength=self._lost.size).reshape(self._lost.shape)
        if len(busy := outcomes.busy):
            self._count_busy(busy[self._is_within(places, busy["station"])])

    def senders_of(self, arrivals: Table) -> Table:
        senders: Table = self._packets["sender"][self._packets.rows_of(arrivals)]
        return senders

    def tables(self) -> dict[str, Columns]:
        bins, measure = self._bins, self._measure
        edges = np.minimum(np.arange(bins + 1) * measure.bin_m, measure.max_m)
        used = np.flatnonzero(self._pairs[:bins])
        pairs, received = self._pairs[used], self._received[used]
        delivery = {"from_m": edges[used], "to_m": edges[used + 1], "pairs": pairs}
        delivery |= {"received": received, "pdr": received / pairs}
        if self._timing.tells_losses:
            lost = self._lost[:, used]
            lost[0] = pairs - received - lost[1:].sum(axis=0)
            delivery |= {f"lost_{name}": row for name, row in zip(LOSS_CAUSES, lost, strict=True)}

        figures = np.reshape([self._age.figures(slice(n, n + 1)) for n in used], (-1, 5))
        used, figures = used[figures[:, 0] > 0], figures[figures[:, 0] > 0]
        age = {"from_m": edges[used], "to_m": edges[used + 1]}
        age |= dict(zip(_AGE_COLUMNS, figures.T, strict=True))
        age["gaps"] = age["gaps"].astype(int)

        times, stations, means, most = np.reshape(self._busy, (-1, 4)).T
        busy = {"time_s": times, "stations": stations.astype(int), "busy_ratio": means}
        return {
            "delivery": delivery,
            "age": age,
            "latency": _cumulative("latency_s", self._latency),
            "busy": busy | {"busy_ratio_max": most},
            "sending_delay": _cumulative("delay_s", self._sending_delay),
        }

    def headline(self) -> dict[str, Any]:
        """A figure that there is nothing to compute from is None."""
        bins = self._bins
        pairs, received = int(self._pairs[:bins].sum()), int(self._received[:bins].sum())
        _, stations, means, _ = np.reshape(self._busy, (-1, 4)).T
        figures = {
            "pdr": received / pairs if pairs else math.nan,
            "busy_ratio": np.average(means, weights=stations) if len(means) else math.nan,
            "latency_mean_s": self._latency.mean(),
            "latency_p95_s": self._latency.quantile(0.95),
            **dict(zip(_AGE_COLUMNS[1:], self._age.figures(slice(None))[1:], strict=True)),
        }
        return {
            **{name: rounded(value) for name, value in figures.items()},
            "measured_packets": self.packets,
            "pairs": pairs,
            "received": received,
            "pairs_beyond_max_m": int(self._pairs[bins]),
            "received_beyond_max_m": int(self._received[bins]),
        }

    def _forget_before(self, time_ns: int) -> None:
        self._packets.forget_before(time_ns)
        # A step's positions hold until the next step.
        for step in list(itertools.takewhile(lambda n: self._places[n][0] < time_ns, self._places))[
            :-1
        ]:
            del self._places[step]

    def _is_within(self, places: Floats, stations: Table) -> Table:
        if not (box := self._measure.senders_within):
            return np.ones(len(stations), bool)
        return is_inside(box, *places[:2].take(stations, axis=1, mode="clip"))

    def _binned(self, metres: Floats) -> Table:
        """A bin includes its far end. This overwrites `metres`."""
        beyond, no_pair = metres > self._measure.max_m, np.isnan(metres)
        np.ceil(np.divide(metres, self._measure.bin_m, out=metres), out=metres)
        np.clip(metres, 1, self._bins, out=metres)
        metres += beyond
        if no_pair.any():
            metres[no_pair] = self._bins + 2
        bins: Table = metres.astype(np.intp)
        bins -= 1
        return bins

    def _count_pairs(self, places: Floats, senders: Table, receivers: Table) -> None:
        size, last = self._bins + 2, places.shape[1] - 1
        unicast = (receivers >= 0) & (receivers != senders)
        ends = (places.take(one[unicast], axis=1, mode="clip") for one in (senders, receivers))
        self._pairs += np.bincount(self._binned(distances(*ends)), minlength=size)

        # All broadcasts of one sender in one step have the same pairs.
        counts = np.bincount(senders[receivers == EVERYONE].clip(max=last), minlength=last + 1)
        placed = ~np.isnan(places[0])
        others = places.compress(placed, axis=1)
        for count in np.unique(counts[placed & (counts > 0)]):
            here = places.compress(placed & (counts == count), axis=1)
            found = np.zeros(size, np.int64)
            for _, _, metres in nearby(here, others, self._measure.max_m):
                found += np.bincount(self._binned(metres).ravel(), minlength=size)
            found[self._bins] = here.shape[1] * others.shape[1] - found[: self._bins].sum()
            found[0] -= here.shape[1]  # each was paired with itself too
            self._pairs += count * found

    def _bins_of(self, rows: Table, stations: Table) -> Table:
        """Return the bin of each packet and station, by where they were when it went on air."""
        steps, senders = self._packets["step"].take(rows), self._packets["sender"].take(rows)
        metres = _apart(self._places[self._steps][1], senders, stations)
        older = np.flatnonzero(steps != self._steps)
        metres[older] = np.nan
        older = older[steps[older] != _NOT_MEASURED]
        for step in np.unique(steps[older]).tolist():
            some = older[steps[older] == step]
            metres[some] = _apart(self._places[step][1], senders[some], stations[some])
        return self._binned(metres)

    def _count_arrivals(self, arrivals: Table) -> None:
        packets = self._packets
        # The receptions of one broadcast mostly come together, so work on such runs.
        numbers, times = arrivals["packet"], arrivals["time_ns"]
        changes = (numbers[1:] != numbers[:-1]) | (times[1:] != times[:-1])
        starts = np.flatnonzero(np.append(True, changes))
        lengths = np.diff(starts, append=len(arrivals))
        rows, times = numbers[starts] - packets.first_id, times[starts]
        air_ns, made_ns, senders = (packets[name][rows] for name in ("air_ns", "made_ns", "sender"))
        counts = lengths * (packets["step"][rows] != _NOT_MEASURED)
        self._latency.add((times - air_ns).astype(float), counts=counts)
        self._sending_delay.add((air_ns - made_ns).astype(float), counts=counts)

        for runs in _by_block(senders):
            counts = lengths[runs]
            chosen = np.repeat(starts[runs] - counts.cumsum() + counts, counts)
            stations = arrivals["station"][chosen + np.arange(len(chosen))]
            bins = self._bins_of(np.repeat(rows[runs], counts), stations)
            self._received += np.bincount(bins, minlength=self._bins + 2)
            who, when, made = (np.repeat(one[runs], counts) for one in (senders, times, made_ns))
            self._age.add(who, stations, when, made, bins.astype(np.int16))

    def _count_busy(self, busy: Table) -> None:
        for time_ns in np.unique(busy["time_ns"]).tolist():
            if time_ns - BUSY_WINDOW_NS >= seconds(self._measure.after_s):
                ratios = busy["ratio"][busy["time_ns"] == time_ns].astype(float).round(7)
                self._busy.extend((time_ns / 1e9, len(ratios), ratios.mean(), ratios.max()))


def _apart(places: Floats, senders: Table, stations: Table) -> Floats:
    return distances(*(places.take(one, axis=1, mode="clip") for one in (senders, stations)))


def _by_block(senders: Table) -> list[Table]:
    """Return the places in `senders` of each block of senders, each in its order."""
    blocks = senders >> BLOCK_BITS
    order = blocks.argsort(kind="stable")
    return np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1)


def _cumulative(name: str, distribution: Distribution) -> Columns:
    values, counts = distribution.cells()
    shares = counts.cumsum() / max(1, counts.sum())
    return {name: values, "receptions": counts.astype(int), "cumulative_share": shares}
