"""Traffic as the bytes of one message. A recording describes the tables in it once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..core import Table
from ..radio import NEVER_NS, PLACEMENT, SEND, Outcomes, Traffic

Layouts = Mapping[str, Sequence[Sequence[Any]]]  # by table: each column's name, type and any shape

_TYPES = {
    "stations": PLACEMENT,
    "sends": SEND,
    **{name: table.dtype for name, table in Outcomes()._asdict().items()},
    # For each turn, its time and how many rows of each table of outcomes it brought.
    "turns": np.dtype([(name, "<i8") for name in ("time_ns", *Outcomes._fields)]),
}
LAYOUTS: Layouts = {name: kind.descr for name, kind in _TYPES.items()}


def pack_traffic(traffic: Traffic) -> bytes:
    """The start and the length of each table come first, and then the tables."""
    turns = np.array(list(traffic.turns), _TYPES["turns"])
    tables = [traffic.stations, traffic.sends, *traffic.outcomes, turns]
    head = np.array([traffic.start_ns, *map(len, tables)], "<i8")
    return b"".join(table.tobytes() for table in [head, *tables])


def unpack_traffic(data: bytes, layouts: Layouts) -> Traffic:
    """Tables and columns are found by name. Those that the file lacks are empty, or zero."""
    head = np.frombuffer(data, "<i8", 1 + len(layouts))
    tables, offset = {name: np.zeros(0, kind) for name, kind in _TYPES.items()}, head.nbytes
    for (name, columns), count in zip(layouts.items(), head[1:].tolist(), strict=True):
        kind = np.dtype([(column, form, *map(tuple, shape)) for column, form, *shape in columns])
        if name in _TYPES:
            tables[name] = _converted(np.frombuffer(data, kind, count, offset), _TYPES[name])
        offset += count * kind.itemsize
    start_ns, times_ns = int(head[0]), tables["turns"]["time_ns"]
    end_ns = int(times_ns[times_ns < NEVER_NS].max(initial=start_ns))
    stations, sends, *outcomes, turns = tables.values()
    return Traffic(start_ns, end_ns, stations, sends, Outcomes(*outcomes), turns.tolist())


def turns_of(traffic: Traffic) -> Iterator[tuple[int, Outcomes]]:
    """Yield what the radio answered in each turn."""
    rest = list(traffic.outcomes)
    for time_ns, *counts in traffic.turns:
        pairs = list(zip(rest, counts, strict=True))
        yield time_ns, Outcomes(*(table[:count] for table, count in pairs))
        rest = [table[count:] for table, count in pairs]


def _converted(table: Table, kind: np.dtype[Any]) -> Table:
    if table.dtype == kind:
        return table
    converted = np.zeros(len(table), kind)
    for column in set(kind.names or ()).intersection(table.dtype.names or ()):
        converted[column] = table[column]
    return converted
