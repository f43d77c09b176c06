"""Columns that grow at one end and are forgotten at the other."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import Rows, Table, with_room
from ._packets import Transmission


class RollingTable:
    """Its rows are numbered from 1, as packets are. `time` names the column that they age by."""

    def __init__(self, time: str, **types: Any) -> None:
        self._time = time
        self.first_id = 1
        self._count = 0
        self._columns = {name: np.zeros(0, kind) for name, kind in {time: "i8", **types}.items()}

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, column: str) -> Table:
        return self._columns[column][: self._count]

    def add(self, rows: Table, **initial: Any) -> None:
        """Copy our columns from these rows, and give the others these values."""
        start, self._count = self._count, self._count + len(rows)
        for name, column in self._columns.items():
            self._columns[name] = column = with_room(column, self._count)
            column[start : self._count] = initial[name] if name in initial else rows[name]

    def rows_of(self, outcomes: Table) -> Rows:
        rows: Rows = outcomes["packet"] - self.first_id
        return rows

    def forget_before(self, time_ns: int) -> None:
        """Drop the oldest rows, up to the first from this time on."""
        if self._count:
            recent = self[self._time] >= time_ns
            self.forget(int(recent.argmax()) if recent.any() else self._count)

    def forget(self, count: int) -> None:
        if count:
            self._columns = {name: column[count:] for name, column in self._columns.items()}
            self.first_id += count
            self._count -= count


class PacketLog(RollingTable):
    """The packets that may still be on air, by their ids: as columns, and whole."""

    def __init__(self, **types: Any) -> None:
        super().__init__("air_ns", **types)
        self.transmissions: list[Transmission] = []

    @property
    def next_id(self) -> int:
        return self.first_id + len(self)

    def packet(self, number: int) -> Transmission:
        return self.transmissions[number - self.first_id]

    def forget(self, count: int) -> None:
        super().forget(count)
        del self.transmissions[:count]
