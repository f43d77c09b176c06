"""Columns about the packets that a radio may still report on."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import Rows, Table, with_room


class PacketTable:
    """Packets are added in the order of their ids, which have no gaps. It has a column `air_ns`."""

    def __init__(self, **types: Any) -> None:
        self.first_id = 1
        self._count = 0
        self._columns = {
            name: np.zeros(0, kind) for name, kind in {"air_ns": "i8", **types}.items()
        }

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, column: str) -> Table:
        return self._columns[column][: self._count]

    def add(self, sends: Table, **initial: Any) -> None:
        """Copy our columns from the rows that were sent, and give the others these values."""
        start, self._count = self._count, self._count + len(sends)
        for name, column in self._columns.items():
            self._columns[name] = column = with_room(column, self._count)
            column[start : self._count] = initial[name] if name in initial else sends[name]

    def rows_of(self, outcomes: Table) -> Rows:
        rows: Rows = outcomes["packet"] - self.first_id
        return rows

    def forget_before(self, air_ns: int) -> int:
        """Drop the oldest packets, up to the first from this time on. Return how many."""
        recent = self["air_ns"] >= air_ns
        count = int(recent.argmax()) if recent.any() else self._count
        if count:
            self._columns = {name: column[count:] for name, column in self._columns.items()}
            self.first_id += count
            self._count -= count
        return count
