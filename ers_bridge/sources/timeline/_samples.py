"""Gathers a file's samples, and gives them back in time order with no time repeated."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..poses import POSE, SIZE, TWIST, Block, Column, Row, block_of, taken
from ._blocks import BLOCK_ROWS, TimeSorter
from ._clock_correction import ClockCorrection


class Names(dict[str, int]):
    """Gives each text a number, from 0 on."""

    def __missing__(self, name: str) -> int:
        self[name] = len(self)
        return self[name]

    def numbers(self, names: Iterable[str]) -> Column:
        return np.fromiter(map(self.__getitem__, names), np.int32)


class Repeat(NamedTuple):
    """Two different samples of one vehicle at one time."""

    vehicle: str
    kept_line: int
    line: int


class Samples:
    """Collects blocks of samples. Each has `stamp`, `line`, `x`, `y`, `vehicle` and `type`.

    `line` orders the samples as the file has them. Of two at one time, the lower line counts.
    """

    def __init__(self) -> None:
        self.ids, self.types = Names(), Names()
        self.clock = ClockCorrection()
        self.count = self.repeats = 0
        self.first_repeat: Repeat | None = None
        self._sorter = TimeSorter()
        self._rows: list[Row] = []
        self._stamps: list[int] = []

    def add(self, block: Block) -> None:
        if not (count := len(block["stamp"])):
            return
        self.count += count
        self.clock.observe(block["stamp"])
        unknown, zeros = np.full(count, np.nan), np.zeros(count)
        whole = dict.fromkeys((*POSE, *TWIST), unknown) | dict.fromkeys(SIZE, zeros) | block
        self._sorter.add(whole | {side: whole[side].astype(np.float32) for side in SIZE})

    def add_rows(self, stamp_ns: int, rows: list[Row]) -> None:
        self._rows += rows
        self._stamps += [stamp_ns] * len(rows)
        if len(self._rows) >= BLOCK_ROWS // 4:
            self._add_waiting_rows()

    def blocks(self, tidy: Callable[[Block], Block]) -> Iterator[Block]:
        """Yield the blocks by time, once. Inside one, each vehicle's rows are together."""
        self._add_waiting_rows()
        for block in self._sorter.blocks():
            block = tidy(self.clock.mended(block))
            if len(block["stamp"]):
                yield self._without_repeats(taken(block, _by_vehicle(block["vehicle"])))

    def _add_waiting_rows(self) -> None:
        if rows := self._rows:
            with np.errstate(over="ignore"):
                block = block_of(rows)
                block["stamp"] = np.array(self._stamps, np.int64)
                block["line"] = self.count + np.arange(len(rows))
                block["vehicle"] = self.ids.numbers(row.id for row in rows)
                block["type"] = self.types.numbers(row.type for row in rows)
                self.add(block)
        self._rows, self._stamps = [], []

    def _without_repeats(self, block: Block) -> Block:
        stamps, vehicles, lines = block["stamp"], block["vehicle"], block["line"]
        repeated = np.append(False, (stamps[1:] == stamps[:-1]) & (vehicles[1:] == vehicles[:-1]))
        if not repeated.any():
            return block
        kept = np.maximum.accumulate(np.where(repeated, 0, np.arange(len(stamps))))
        differs = np.zeros(len(stamps), bool)
        for name in (*POSE, *SIZE, "type"):
            own, other = block[name], block[name][kept]
            differs |= (own != other) & ~(np.isnan(own) & np.isnan(other))
        if len(rows := np.flatnonzero(differs)):
            self.repeats += len(rows)
            row = rows[lines[rows].argmin()]
            if not self.first_repeat or lines[row] < self.first_repeat.line:
                vehicle = list(self.ids)[vehicles[row]]
                self.first_repeat = Repeat(vehicle, int(lines[kept[row]]), int(lines[row]))
        return taken(block, ~repeated)


def _by_vehicle(vehicles: Column) -> Column:
    # NumPy sorts 16 bits by radix, which is several times as quick.
    small = vehicles - vehicles.min()
    return np.argsort(small.astype(np.uint16) if small.max() < 2**16 else small, kind="stable")
