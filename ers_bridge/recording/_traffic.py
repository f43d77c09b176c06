"""The traffic of a run with exact timing, as the bytes of one message."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..radio import PLACEMENT, SEND, Outcomes, Traffic

_TYPES = [
    PLACEMENT,
    SEND,
    *(table.dtype for table in Outcomes()),
    np.dtype(("<i8", 1 + len(Outcomes()))),
]


def pack_traffic(traffic: Traffic) -> bytes:
    """The start and the length of each table come first, and then the tables."""
    turns = np.array(traffic.turns, "<i8")
    tables = [traffic.stations, traffic.sends, *traffic.outcomes, turns]
    head = np.array([traffic.start_ns, *map(len, tables)], "<i8")
    return b"".join(table.tobytes() for table in [head, *tables])


def unpack_traffic(data: bytes) -> Traffic:
    head = np.frombuffer(data, "<i8", 1 + len(_TYPES))
    tables, offset = [], head.nbytes
    for kind, count in zip(_TYPES, head[1:].tolist(), strict=True):
        tables.append(np.frombuffer(data, kind, count, offset))
        offset += tables[-1].nbytes
    stations, sends, *outcomes, turns = tables
    return Traffic(int(head[0]), stations, sends, Outcomes(*outcomes), turns.tolist())


def turns_of(traffic: Traffic) -> Iterator[tuple[int, Outcomes]]:
    """Yield what the radio answered in each turn."""
    rest = list(traffic.outcomes)
    for time_ns, *counts in traffic.turns:
        pairs = list(zip(rest, counts, strict=True))
        yield time_ns, Outcomes(*(table[:count] for table, count in pairs))
        rest = [table[count:] for table, count in pairs]
