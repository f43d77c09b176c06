"""The two algorithms of decentralized congestion control: ETSI TS 102 687 V1.2.1."""

from __future__ import annotations

import bisect

_MS = 1_000_000


class Reactive:
    """The state machine of 5.3 and Table A.1. Each measurement moves it by one state at most."""

    _BUSY_FROM = (0.3, 0.4, 0.5, 0.6)
    _PAUSES_MS = (100, 200, 400, 500, 1000)

    def __init__(self) -> None:
        self._state = 0

    def measure(self, busy_ratio: float) -> None:
        wanted = bisect.bisect_right(self._BUSY_FROM, busy_ratio)
        self._state = min(max(wanted, self._state - 1), self._state + 1)

    def pause_ns(self, airtime_ns: float) -> int:
        return self._PAUSES_MS[self._state] * _MS

    def reopening_ns(self, airtime_ns: float, passed_ns: int, pause_ns: int) -> int:
        """Return what a pause becomes after a measurement, if so much of it has passed."""
        return self.pause_ns(airtime_ns)


class Adaptive:
    """The linear control of 5.4, with the parameters of Table 3, and the gate of Annex B."""

    _ALPHA, _BETA, _TARGET = 0.016, 0.0012, 0.68
    _LEAST, _MOST = 0.0006, 0.03
    _MOST_UP, _MOST_DOWN = 0.0005, -0.00025

    def __init__(self) -> None:
        self.duty = (self._LEAST + self._MOST) / 2  # the share of the time that it may send
        self._busy: float | None = None
        self._waiting: float | None = None  # it acts on every second measurement

    def measure(self, busy_ratio: float) -> None:
        if self._waiting is None:
            self._waiting = busy_ratio
            return
        mean, self._waiting = (self._waiting + busy_ratio) / 2, None
        self._busy = mean if self._busy is None else (self._busy + mean) / 2
        offset = min(max(self._BETA * (self._TARGET - self._busy), self._MOST_DOWN), self._MOST_UP)
        self.duty = min(max((1 - self._ALPHA) * self.duty + offset, self._LEAST), self._MOST)

    def pause_ns(self, airtime_ns: float) -> int:
        return self.reopening_ns(airtime_ns, 0, 1)

    def reopening_ns(self, airtime_ns: float, passed_ns: int, pause_ns: int) -> int:
        rest_ns = airtime_ns / self.duty * (1 - passed_ns / pause_ns)
        return round(min(max(passed_ns + rest_ns, 25 * _MS), 1000 * _MS))
