"""Counts the problems that a run can live with."""

import math
import threading
import time
from collections import Counter
from typing import NamedTuple

from ._log import log

_SECONDS_BETWEEN_WARNINGS = 10.0


class Finding(NamedTuple):
    """How often a rule acted on a source, and the first case."""

    source: str
    rule: str
    cases: int
    first: str


class Counters:
    """Counts the problems of one source by kind, and warns of them."""

    def __init__(self, source: str, *, warns: bool = True) -> None:
        self.source = source
        self._warns = warns
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}
        self._warned: dict[str, float] = {}
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def add(self, kind: str, message: str, count: int = 1) -> None:
        """Count a problem, and warn at a limited rate. An empty message draws no warning."""
        self.note(kind, message, count)
        with self._lock:
            if not (message and self._warns):
                return
            if time.monotonic() - self._warned.get(kind, -math.inf) < _SECONDS_BETWEEN_WARNINGS:
                return
            self._warned[kind] = time.monotonic()
            total = self._counts[kind]
        log.warning("%s: %s (%s: %d so far)", self.source, message, kind, total)

    def note(self, kind: str, message: str, count: int = 1) -> None:
        """Count a problem, and leave the warning to tell()."""
        with self._lock:
            self._counts[kind] += count
            if message:
                self._first.setdefault(kind, message)

    def tell(self, counted: str = "in all") -> None:
        """Warn once of each kind that has been noted, with its first case."""
        for _, kind, count, message in self.findings():
            if self._warns and kind not in self._warned:
                self._warned[kind] = time.monotonic()
                log.warning("%s: %s (%s: %d %s)", self.source, message, kind, count, counted)

    def counts(self) -> dict[str, int]:
        with self._lock:
            return dict(self._counts)

    def findings(self) -> list[Finding]:
        """Return the kinds that draw a warning."""
        with self._lock:
            return [Finding(self.source, k, self._counts[k], v) for k, v in self._first.items()]
