"""Keeps blocks of samples on disk and sorts them by time, so that memory stays flat."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...core import SourceError
from ..poses import Block, taken

BLOCK_ROWS = 1 << 14
# Rows that come out of order are sorted this many at a time. The merge holds a page of each run.
_RUN_ROWS, _PAGE_ROWS = 1 << 18, 1 << 11


def no_room(error: Exception) -> SourceError:
    return SourceError(f"cannot write a temporary file ({error}); set TMPDIR to a folder with room")


def joined(blocks: Sequence[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def by_time(block: Block) -> Block:
    """Sort by stamp, and the rows of one stamp as the file has them."""
    stamps, lines = block["stamp"], block["line"]
    if (stamps[1:] >= stamps[:-1]).all() and (lines[1:] >= lines[:-1]).all():
        return block
    return taken(block, np.lexsort((lines, stamps)))


class BlockFile:
    """A list of blocks in a temporary file. Once it is written, threads may share it."""

    def __init__(self, saved: Path | None = None, places: Sequence[tuple[int, int]] = ()) -> None:
        self.extents: list[tuple[int, int]] = []  # each block's first and last stamp
        self._file = saved.open("rb", 0) if saved else tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)
        self._places = list(places)

    def save(self, path: Path) -> tuple[Path, Sequence[tuple[int, int]]]:
        """Copy the finished file, and return the constructor's arguments for the copy."""
        with path.open("wb") as file:
            file.writelines(os.pread(self._file.fileno(), size, at) for at, size in self._places)
        return path, self._places

    def append(self, block: Block) -> None:
        stamps = block["stamp"]
        # A column that is the same in every row, such as a missing z, is stored as one value.
        packed = {
            name: column[:1] if _is_constant(column) else column for name, column in block.items()
        }
        data = pickle.dumps((len(stamps), packed), 5)
        self._places.append((self._file.tell(), len(data)))
        self.extents.append((int(stamps.min()), int(stamps.max())))
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise no_room(error) from None

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, number: int) -> Block:
        at, size = self._places[number]
        count, packed = pickle.loads(os.pread(self._file.fileno(), size, at))
        return {
            name: column if len(column) == count else column.repeat(count)
            for name, column in packed.items()
        }

    def __iter__(self) -> Iterator[Block]:
        return map(self.__getitem__, range(len(self)))


def _is_constant(column: np.ndarray) -> bool:
    bits = column.view(f"u{column.itemsize}")
    return bool(bits[0] == bits[-1] and (bits == bits[0]).all())


class TimeSorter:
    """An external merge sort by time. Rows that already are in order pass through."""

    def __init__(self) -> None:
        self._pages = BlockFile()
        self._run: list[Block] = []
        self._run_rows = 0
        self._last_ns = -(2**63)

    def add(self, block: Block) -> None:
        stamps = block["stamp"]
        in_order = not self._run and (np.diff(stamps) >= 0).all() and stamps[0] >= self._last_ns
        self._last_ns = stamps[-1]
        self._run.append(block)
        self._run_rows += len(stamps)
        if in_order or self._run_rows >= _RUN_ROWS:
            self._write(BLOCK_ROWS if in_order else _PAGE_ROWS)

    def blocks(self) -> Iterator[Block]:
        """Yield all rows by time, once. Those of one stamp are in one block."""
        self._write(_PAGE_ROWS)
        pages = self._pages
        starts = sorted((extent[0], number) for number, extent in enumerate(pages.extents))
        pool: list[Block] = []
        fresh = waiting = 0
        for (_, number), (next_ns, _) in zip(starts, [*starts[1:], (2**63 - 1, 0)], strict=False):
            pool.append(pages[number])
            fresh += len(pool[-1]["stamp"])
            if fresh >= max(BLOCK_ROWS // 2, waiting) or number == starts[-1][1]:
                whole = by_time(joined(pool))
                ready = int(np.searchsorted(whole["stamp"], next_ns))
                yield from _cut(whole, ready)
                pool = [taken(whole, slice(ready, None))]
                fresh, waiting = 0, len(pool[0]["stamp"])
        pages.close()

    def _write(self, page_rows: int) -> None:
        if self._run:
            whole = by_time(joined(self._run))
            for at in range(0, self._run_rows, page_rows):
                self._pages.append(taken(whole, slice(at, at + page_rows)))
        self._run, self._run_rows = [], 0


def _cut(block: Block, end: int) -> Iterator[Block]:
    stamps, at = block["stamp"][:end], 0
    while at < end:
        last = end - 1 if end - at < 2 * BLOCK_ROWS else at + BLOCK_ROWS
        until = int(np.searchsorted(stamps, stamps[last], "right"))
        yield taken(block, slice(at, until))
        at = until
