"""Sorts by time on disk, so that memory does not grow with the source."""

from __future__ import annotations

import itertools
import sqlite3
import threading
import weakref
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from ._blocks import no_room

Entry = tuple[int, bytes]
_Value = TypeVar("_Value")

_SELECT = "SELECT stamp, data FROM entries WHERE series = ?"
_LAST_UP_TO = f"{_SELECT} AND stamp <= ? ORDER BY stamp DESC, rowid DESC LIMIT 1"
_FIRST_AFTER = f"{_SELECT} AND stamp > ? ORDER BY stamp, rowid LIMIT 1"
_BATCH_BYTES = 1 << 18


class SampleStore:
    """Holds series of stamped entries in a temporary database. Threads may share it."""

    def __init__(self, saved: Path | None = None) -> None:
        # An immutable database takes no locks, which a network's file system may lack.
        address = f"{saved.as_uri()}?immutable=1" if saved else ""
        self._database = sqlite3.connect(address, check_same_thread=False, uri=True)
        weakref.finalize(self, self._database.close).atexit = False
        if not saved:
            self._database.executescript(
                "PRAGMA journal_mode = OFF;"
                "CREATE TABLE entries (series INTEGER, stamp INTEGER, data BLOB);"
                "CREATE INDEX by_time ON entries (series, stamp);"
            )
        self.lock = threading.Lock()
        self._pending: list[tuple[int, int, bytes]] = []
        self._pending_bytes = 0
        self._numbers = itertools.count()

    def save(self, path: Path) -> tuple[Path]:
        """Copy the store, and return the constructor's arguments for the copy."""
        with self.database() as database:
            database.commit()
        with closing(sqlite3.connect(f"{path.as_uri()}?nolock=1", uri=True)) as copy:
            self._database.backup(copy)
        return (path,)

    def new_series(self) -> Series:
        return Series(self, next(self._numbers))

    def add(self, series: int, stamp_ns: int, data: bytes) -> None:
        self._pending.append((series, stamp_ns, data))
        self._pending_bytes += len(data) + 100
        if self._pending_bytes > _BATCH_BYTES:
            with self.database():
                pass

    @contextmanager
    def database(self) -> Iterator[sqlite3.Connection]:
        """Lock the database, and write the pending entries to it."""
        with self.lock:
            try:
                if self._pending:
                    insert = "INSERT INTO entries VALUES (?, ?, ?)"
                    self._database.executemany(insert, self._pending)
                    self._pending, self._pending_bytes = [], 0
                yield self._database
            except sqlite3.OperationalError as error:
                raise no_room(error) from None


class Series(NamedTuple):
    """The entries of one topic or frame in a store."""

    store: SampleStore
    number: int

    def add(self, stamp_ns: int, data: bytes) -> None:
        """Only one thread may add entries."""
        self.store.add(self.number, stamp_ns, data)

    def entries(self) -> Generator[Entry, None, None]:
        """Yield the entries by stamp; those of one stamp as they were added."""
        with self.store.database() as database:
            rows = database.execute(f"{_SELECT} ORDER BY stamp, rowid", (self.number,))
        count = 1
        while True:
            with self.store.lock:
                batch = rows.fetchmany(count)
            if not batch:
                return
            count = 1 if len(batch[-1][1]) > 1000 else 64
            yield from batch

    def extent(self) -> tuple[int, int, int]:
        """Return the number of different stamps, the first and the last."""
        query = "SELECT count(DISTINCT stamp), min(stamp), max(stamp) FROM entries WHERE series = ?"
        with self.store.database() as database:
            count, first_ns, last_ns = database.execute(query, (self.number,)).fetchone()
        return count, first_ns, last_ns

    def around(self, stamp_ns: int) -> tuple[Entry | None, Entry | None]:
        """Return the last entry that is not after the stamp, and the first that is."""
        with self.store.database() as database:
            before = database.execute(_LAST_UP_TO, (self.number, stamp_ns)).fetchone()
            return before, database.execute(_FIRST_AFTER, (self.number, stamp_ns)).fetchone()


def last_of_each_stamp(
    entries: Iterable[tuple[int, _Value]],
) -> Generator[tuple[int, _Value], None, None]:
    for _, same in itertools.groupby(entries, key=lambda entry: entry[0]):
        *_, last = same
        yield last
