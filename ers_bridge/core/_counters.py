"""Counts the problems that a run can live with."""

import math
import threading
import time
from collections import Counter

from ._errors import log

_SECONDS_BETWEEN_WARNINGS = 10.0


class Counters:
    """Counts the problems of one source by kind, and warns of each kind at a limited rate."""

    def __init__(self, source: str, *, warns: bool = True) -> None:
        self.source = source
        self._warns = warns
        self._counts: Counter[str] = Counter()
        self._warned: dict[str, float] = {}
        self._lock = threading.Lock()

    def add(self, kind: str, message: str, count: int = 1) -> None:
        """Count a problem. One with an empty message draws no warning."""
        with self._lock:
            self._counts[kind] += count
            if not (message and self._warns):
                return
            if time.monotonic() - self._warned.get(kind, -math.inf) < _SECONDS_BETWEEN_WARNINGS:
                return
            self._warned[kind] = time.monotonic()
            total = self._counts[kind]
        log.warning("%s: %s (%s: %d so far)", self.source, message, kind, total)

    def counts(self) -> dict[str, int]:
        with self._lock:
            return dict(self._counts)
