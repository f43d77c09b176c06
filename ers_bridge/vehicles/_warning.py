"""A warning that crosses several hops by contention-based forwarding."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

from ..core import draw, matches
from ..ers import EventKey, cancel_event, now, schedule_local_event, seconds
from ..radio import MAX_PAYLOAD_BYTES, Reception
from ._behaviour import Behaviour
from ._timers import Callback

WARNING_CHANNEL = "ers/warning"
_LONGEST_S = 1e9
# When and where it was raised, where its last sender was, its hops so far, and its origin's key.
_HEAD = struct.Struct("<q4dIQ")


class _Head(NamedTuple):
    raised_ns: int
    origin_x: float
    origin_y: float
    sender_x: float
    sender_y: float
    hops: int
    origin_key: int


class HazardWarning(Behaviour):
    """The vehicles that match `origins` raise a warning at `at_s`, for all within `radius_m`.

    A receiver waits before it forwards, and the farther it is from the sender, the less: from
    `max_wait_s` down to `min_wait_s` at `range_m`. If it hears the warning again meanwhile, it
    stays silent. These are the timers of ETSI EN 302 636-4-1, with a payload of our own.
    """

    def __init__(
        self,
        origins: Sequence[str] = (),
        at_s: float = 1,
        radius_m: float = 2000,
        range_m: float = 1000,
        min_wait_s: float = 0.001,
        max_wait_s: float = 0.1,
        payload_bytes: int = 300,
        priority: int | None = 6,
    ) -> None:
        if not range_m > 0:
            raise ValueError(f"range_m must be above 0, not {range_m}")
        for name, value, low, high in (
            ("at_s", at_s, 0, _LONGEST_S),
            ("radius_m", radius_m, 0, math.inf),
            ("max_wait_s", max_wait_s, 0, _LONGEST_S),
            ("min_wait_s", min_wait_s, 0, max_wait_s),
            ("payload_bytes", payload_bytes, _HEAD.size, MAX_PAYLOAD_BYTES),
            ("priority", priority or 0, 0, 7),
        ):
            if not low <= value <= high:
                raise ValueError(f"{name} must be from {low:g} to {high:g}, not {value}")
        self._origins = [origins] if isinstance(origins, str) else origins
        if not all(isinstance(pattern, str) for pattern in self._origins):
            raise TypeError(f"origins must be texts, not {origins!r}; put numbers in quotes")
        self._at_ns, self._radius_m, self._range_m = seconds(at_s), radius_m, range_m
        self._min_wait_s, self._max_wait_s = min_wait_s, max_wait_s
        self._payload_bytes, self._priority = payload_bytes, priority
        self._known: dict[tuple[int, int], EventKey | None] = {}  # each one's pending forward
        self.listen(WARNING_CHANNEL)

    def on_spawn(self) -> None:
        if now() <= self._at_ns and matches(self.vehicle_id, self._origins):
            schedule_local_event(self._at_ns - now(), Callback(self.raise_warning))

    def raise_warning(self) -> None:
        """Warn of a hazard at the vehicle's position, now."""
        x, y = self.pose[:2]
        head = _Head(now(), x, y, x, y, 0, draw(0, self.vehicle_id))
        self._known[head.origin_key, head.raised_ns] = None
        self._send(head)

    def on_packet(self, reception: Reception) -> None:
        if reception.channel != WARNING_CHANNEL or len(reception.payload) < _HEAD.size:
            return
        head = _Head._make(_HEAD.unpack_from(reception.payload))
        name, here = (head.origin_key, head.raised_ns), self.pose[:2]
        if name in self._known:
            if pending := self._known[name]:
                cancel_event(pending)
        elif (metres := math.dist(here, (head.origin_x, head.origin_y))) <= self._radius_m:
            self.record("warning_delay_s", (now() - head.raised_ns) / 1e9)
            self.record("warning_hops", head.hops)
            self.record("warning_distance_m", metres)
            progress = min(1, math.dist(here, (head.sender_x, head.sender_y)) / self._range_m)
            wait_s = self._max_wait_s - progress * (self._max_wait_s - self._min_wait_s)
            self._known[name] = schedule_local_event(seconds(wait_s), Callback(self._send, head))

    def _send(self, head: _Head) -> None:
        x, y = self.pose[:2]
        payload = _HEAD.pack(*head._replace(sender_x=x, sender_y=y, hops=head.hops + 1))
        self.send_packet(
            payload.ljust(self._payload_bytes, b"\0"),
            channel=WARNING_CHANNEL,
            priority=self._priority,
        )
