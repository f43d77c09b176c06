"""Writes every packet and every measured pair as Parquet, while the run goes."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..core import Floats, Rows, Table
from ..metrics import NOT_MEASURED, Context, JoinedTable, Metric
from ..radio import EVERYONE, LOSS_CAUSES, UNSENT_REASONS, Outcomes, distances, nearby

FILES = ("packets.parquet", "pairs.parquet")

_PACKETS = {
    "packet": "int64",
    "time_s": "double",
    "made_s": "double",
    "sender": "string",
    "receiver": "string",
    "channel": "string",
    "bytes": "int32",
    "measured": "bool",
    "refused": "string",
}
_PAIRS = {
    "packet": "int64",
    "time_s": "double",
    "sender": "string",
    "receiver": "string",
    "channel": "string",
    "bytes": "int32",
    "distance_m": "double",
    "line_of_sight": "bool",
    "rssi_dbm": "float",
    "sinr_db": "float",
    "received": "bool",
    "cause": "string",
    "latency_s": "double",
}
_ROWS_OF_A_GROUP = 100_000


class _ParquetFile:
    """Gathers small parts into row groups. The file gets its name when it is whole."""

    def __init__(self, path: Path, types: dict[str, str], label: int) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        self._path, self._part = path, path.with_suffix(f".{label}.part")
        self._schema = pa.schema(types.items())
        self._writer = pq.ParquetWriter(self._part, self._schema, compression="zstd")
        self._waiting: list[Any] = []
        self._rows = 0

    def add(self, columns: dict[str, Any]) -> None:
        import pyarrow as pa

        self._waiting.append(table := pa.table(columns, self._schema))
        self._rows += len(table)
        if self._rows >= _ROWS_OF_A_GROUP or len(self._waiting) >= 1000:
            self._write()

    def close(self) -> None:
        self._write()
        self._writer.close()
        self._part.replace(self._path)

    def _write(self) -> None:
        import pyarrow as pa

        if self._waiting:
            self._writer.write_table(pa.concat_tables(self._waiting))
        self._waiting, self._rows = [], 0


@dataclass
class _Batch:
    """The measured packets that went on air in one table, and what the radio has told of them."""

    packets: dict[str, Table]  # in order of their numbers
    places: Floats  # by station
    names: Table
    outcomes: defaultdict[str, list[Table]] = field(default_factory=lambda: defaultdict(list))

    def pairs(self, max_m: float) -> tuple[Rows, Rows, Floats]:
        """Return the packet's row, the station and the distance of each pair, in that order."""
        senders, receivers = self.packets["sender"], self.packets["receiver"]
        here = self.places.take(senders, axis=1, mode="clip")
        unicasts = np.flatnonzero(receivers >= 0)
        there = self.places.take(receivers[unicasts], axis=1, mode="clip")
        parts = [(unicasts, receivers[unicasts], distances(here[:, unicasts], there))]
        broadcasts = np.flatnonzero((receivers == EVERYONE) & ~np.isnan(here[0]))
        placed = np.flatnonzero(~np.isnan(self.places[0]))
        for some, others, block in nearby(here[:, broadcasts], self.places[:, placed], max_m):
            down, across = np.nonzero(block <= max_m)
            parts.append((broadcasts[some[down]], placed[others[across]], block[down, across]))
        rows, stations, metres = map(np.concatenate, zip(*parts, strict=True))
        kept = np.flatnonzero((metres <= max_m) & (stations != senders[rows]))
        kept = kept[np.lexsort((stations[kept], rows[kept]))]
        return rows[kept], stations[kept], metres[kept]

    def told(self, name: str, keys: Table) -> tuple[Rows, Table]:
        """Return which pairs one of the radio's tables tells of, and its rows for them."""
        table = np.concatenate([getattr(Outcomes(), name), *self.outcomes[name]])
        wanted = self.keys(self.packets["packet"].searchsorted(table["packet"]), table["station"])
        found = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        is_pair = keys[found] == wanted
        return found[is_pair], table[is_pair]

    @staticmethod
    def keys(rows: Rows, stations: Table) -> Table:
        keys: Table = rows.astype(np.int64) << 32 | stations
        return keys


class PairFiles(Metric):
    """A packet's pairs wait until the radio can tell no more of it."""

    def __init__(self, context: Context, folder: Path) -> None:
        super().__init__(context)
        self._packets, self._pairs = (
            _ParquetFile(folder / name, types, self.measure.after_ns)
            for name, types in zip(FILES, (_PACKETS, _PAIRS), strict=True)
        )
        self._batches: dict[int, _Batch] = {}  # by the join's `placing`

    def add(self, table: JoinedTable) -> None:
        self._add_packets(table)
        if len(table.measured_packets):
            self._batches[table.join.placing] = _batch_of(table)
        for name in ("arrivals", "losses", "signals"):
            rows = getattr(table.traffic.outcomes, name)
            placings = table.column("placing", rows)
            for placing in self._batches.keys() & np.unique(placings).tolist():
                self._batches[placing].outcomes[name].append(rows[placings == placing])
        oldest_ns = table.traffic.end_ns - self.context.timing.keep_ns
        for placing, batch in list(self._batches.items()):
            if batch.packets["time_ns"].max() >= oldest_ns:
                break
            self._add_pairs(self._batches.pop(placing))

    def finish(self) -> None:
        while self._batches:
            self._add_pairs(self._batches.pop(next(iter(self._batches))))
        self._packets.close()
        self._pairs.close()

    def _add_packets(self, table: JoinedTable) -> None:
        aired, unsent = table.traffic.outcomes.aired, table.traffic.outcomes.unsent
        if not (numbers := [*aired["packet"].tolist(), *unsent["packet"].tolist()]):
            return
        packets = list(map(table.packet, numbers))
        is_measured = table.column("placing", aired) != NOT_MEASURED
        self._packets.add(
            {
                "packet": numbers,
                "time_s": (aired["time_ns"] / 1e9).tolist() + [None] * len(unsent),
                "made_s": [packet.made_ns / 1e9 for packet in packets],
                "sender": [packet.sender for packet in packets],
                "receiver": [packet.receiver or None for packet in packets],
                "channel": [packet.channel for packet in packets],
                "bytes": [len(packet.payload) for packet in packets],
                "measured": is_measured.tolist() + [False] * len(unsent),
                "refused": [None] * len(aired) + [UNSENT_REASONS[n] for n in unsent["reason"]],
            }
        )

    def _add_pairs(self, batch: _Batch) -> None:
        import pyarrow as pa

        rows, stations, metres = batch.pairs(self.measure.max_m)
        if not len(rows):
            return
        packets, keys = batch.packets, batch.keys(rows, stations)
        rssi, sinr = np.full((2, len(rows)), np.nan, np.float32)
        latency, sight = np.full(len(rows), np.nan), np.full(len(rows), -1, np.int8)
        causes = np.zeros(len(rows), np.int8)  # the first is the remainder
        at, signals = batch.told("signals", keys)
        rssi[at], sinr[at] = signals["rssi_dbm"], signals["sinr_db"]
        sight[at] = signals["line_of_sight"]
        at, losses = batch.told("losses", keys)
        causes[at] = losses["cause"]
        at, arrivals = batch.told("arrivals", keys)
        rssi[at] = arrivals["rssi_dbm"]
        latency[at] = (arrivals["time_ns"] - packets["air_ns"][rows[at]]) / 1e9

        received, names = ~np.isnan(latency), pa.array(batch.names, pa.string())
        has_no_cause = received | (not self.context.timing.tells_losses)
        self._pairs.add(
            {
                "packet": packets["packet"][rows],
                "time_s": packets["time_ns"][rows] / 1e9,
                "sender": names.take(packets["sender"][rows]),
                "receiver": names.take(stations),
                "channel": pa.array(packets["channel"], pa.string()).take(rows),
                "bytes": packets["size"][rows],
                "distance_m": metres,
                "line_of_sight": pa.array(sight > 0, mask=sight < 0),
                "rssi_dbm": pa.array(rssi, mask=np.isnan(rssi)),
                "sinr_db": pa.array(sinr, mask=np.isnan(sinr)),
                "received": received,
                "cause": pa.array(LOSS_CAUSES).take(pa.array(causes, mask=has_no_cause)),
                "latency_s": pa.array(latency, mask=~received),
            }
        )


def _batch_of(table: JoinedTable) -> _Batch:
    aired, stations = np.sort(table.measured_packets, order="packet"), table.traffic.stations
    packets = {name: table.column(name, aired) for name in ("air_ns", "sender", "receiver", "size")}
    channels = [table.packet(number).channel for number in aired["packet"].tolist()]
    packets |= {name: aired[name] for name in ("packet", "time_ns")}
    packets["channel"] = np.array(channels, object)
    places = table.join.places(table.join.placing).xyz
    names = np.full(places.shape[1], "", object)
    names[stations["station"]] = list(map(bytes.decode, table.snapshot.ids[stations["row"]]))
    return _Batch(packets, places, names)
