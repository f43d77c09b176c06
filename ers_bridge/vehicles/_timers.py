"""Local events that call a function."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ..ers import EventKey, LocalEvent, cancel_event, now, schedule_local_event, seconds


class Callback(LocalEvent):
    """The event of the shipped behaviours. It can be scheduled again and again."""

    __slots__ = ("arguments", "function")

    def __init__(self, function: Callable[..., object], *arguments: Any) -> None:
        self.function, self.arguments = function, arguments

    def on_event(self) -> None:
        self.function(*self.arguments)


class Timer(LocalEvent):
    """What `Behaviour.after` and `Behaviour.every` return."""

    __slots__ = ("_calls", "_interval_s", "_key", "_repeats", "_start_ns", "function")

    def __init__(self, interval_s: float, function: Callable[[], object], *, repeats: bool) -> None:
        if not callable(function):
            raise TypeError(f"a timer needs a function, not {function!r}; leave out the ()")
        least_s = 1e-9 if repeats else 0
        if not least_s <= interval_s < math.inf:
            raise ValueError(f"a timer needs {least_s:g} seconds or more, not {interval_s}")
        self.function, self._interval_s, self._repeats = function, interval_s, repeats
        self._start_ns, self._calls = now(), 0
        self._key = self._schedule()

    def cancel(self) -> None:
        """Stop the timer. This may be called at any time, also from its own function."""
        cancel_event(self._key)

    def on_event(self) -> None:
        if self._repeats:
            self._key = self._schedule()
        self.function()

    def _schedule(self) -> EventKey:
        # Counting from the start keeps an interval such as 1/30 s from drifting.
        self._calls += 1
        due_ns = self._start_ns + seconds(self._calls * self._interval_s)
        return schedule_local_event(due_ns - now(), self)
