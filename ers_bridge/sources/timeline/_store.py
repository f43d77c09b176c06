"""Sorts by time on disk, so that memory does not grow with the source."""

from __future__ import annotations

import sqlite3
import threading
import weakref
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ...core import SourceError

Entry = tuple[int, bytes]

_SELECT = "SELECT stamp, data FROM entries WHERE series = ?"
_BATCH_BYTES = 1 << 18


class SampleStore:
    """Numbered series of stamped entries, in a file that has no name. Threads may share it."""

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
        self._lock = threading.Lock()
        self._pending: list[tuple[int, int, bytes]] = []
        self._pending_bytes = 0
        self._series = 0

    def save(self, path: Path) -> tuple[()]:
        """Copy the store, so that the constructor can read it."""
        with self._up_to_date():
            self._database.commit()
        with closing(sqlite3.connect(f"{path.as_uri()}?nolock=1", uri=True)) as copy:
            self._database.backup(copy)
        return ()

    def new_series(self) -> int:
        self._series += 1
        return self._series

    def add(self, series: int, stamp_ns: int, data: bytes) -> None:
        """Add an entry. Only one thread may do so."""
        self._pending.append((series, stamp_ns, data))
        self._pending_bytes += len(data) + 100
        if self._pending_bytes > _BATCH_BYTES:
            with self._up_to_date():
                pass

    def entries(self, series: int) -> Generator[Entry, None, None]:
        """Yield a series by stamp; those of one stamp as they were added."""
        with self._up_to_date():
            rows = self._database.execute(f"{_SELECT} ORDER BY stamp, rowid", (series,))
        count = 1
        while True:
            with self._lock:
                batch = rows.fetchmany(count)
            if not batch:
                return
            count = 1 if len(batch[-1][1]) > 1000 else 64
            yield from batch

    def extent(self, series: int) -> tuple[int, int, int]:
        """Return the number of different stamps in a series, the first and the last."""
        query = "SELECT count(DISTINCT stamp), min(stamp), max(stamp) FROM entries WHERE series = ?"
        with self._up_to_date():
            count, first_ns, last_ns = self._database.execute(query, (series,)).fetchone()
        return count, first_ns or 0, last_ns or 0

    def around(self, series: int, stamp_ns: int) -> tuple[Entry | None, Entry | None]:
        """Return the last entry that is not after the stamp, and the first that is."""
        with self._up_to_date():
            before, after = (
                self._database.execute(
                    f"{_SELECT} AND {rest} LIMIT 1", (series, stamp_ns)
                ).fetchone()
                for rest in (
                    "stamp <= ? ORDER BY stamp DESC, rowid DESC",
                    "stamp > ? ORDER BY stamp, rowid",
                )
            )
        return before, after

    @contextmanager
    def _up_to_date(self) -> Iterator[None]:
        with self._lock:
            try:
                if self._pending:
                    self._database.executemany(
                        "INSERT INTO entries VALUES (?, ?, ?)", self._pending
                    )
                    self._pending, self._pending_bytes = [], 0
                yield
            except sqlite3.OperationalError as error:
                raise SourceError(
                    f"cannot write a temporary file ({error}); set TMPDIR to a folder with room"
                ) from None
