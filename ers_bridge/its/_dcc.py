"""Decentralized congestion control: the two algorithms of ETSI TS 102 687 V1.2.1, and a user's."""

from __future__ import annotations

import bisect
import math
from numbers import Real

from ..ers import seconds
from ..vehicles import Behaviour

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


class CongestionControl(Behaviour):
    """A congestion control of your own, for `its.dcc`. Each equipped vehicle has an instance.

    It spaces the vehicle's ETSI messages, and has all that a `Behaviour` has.
    """

    power_dbm: float | None = None
    """The power of the next messages. None leaves it to the radio."""

    def on_busy_ratio(self, busy_ratio: float) -> None:
        """A window of 100 ms has ended, and the channel was busy for this share of it."""

    def pause_s(self, airtime_s: float) -> float:
        """Return the least time from a frame with this airtime to the next frame.

        It is asked after each frame and each window. Before the first frame, the airtime is 0.
        """
        return 0.0


class UsersControl:
    """Gives a CongestionControl the interface of the two algorithms."""

    def __init__(self, behaviour: CongestionControl) -> None:
        self.behaviour = behaviour

    def measure(self, busy_ratio: float) -> None:
        self.behaviour.on_busy_ratio(busy_ratio)

    def pause_ns(self, airtime_ns: float) -> int:
        pause_s = self.behaviour.pause_s(airtime_ns / 1e9)
        if not (isinstance(pause_s, Real) and 0 <= float(pause_s) < math.inf):
            raise ValueError(f"pause_s() must return seconds, from 0 on, not {pause_s!r}")
        return seconds(float(pause_s))

    def reopening_ns(self, airtime_ns: float, passed_ns: int, pause_ns: int) -> int:
        """What is left of the pause changes in proportion, as in Annex B."""
        return passed_ns + round(self.pause_ns(airtime_ns) * (1 - passed_ns / pause_ns))
