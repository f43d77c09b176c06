"""Takes the packets that vehicles offer, and counts what becomes of them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..core import Counters, draw
from ._packets import Packet, overflow
from ._refusals import USUAL_REFUSALS
from ._ticks import TickSpread


@dataclass
class _Delays:
    count: int = 0
    total_ns: int = 0
    max_ns: int = 0

    def add(self, delays_ns: list[int]) -> None:
        self.add_many(len(delays_ns), sum(delays_ns), max(delays_ns, default=0))

    def add_many(self, count: int, total_ns: int, max_ns: int) -> None:
        self.count += count
        self.total_ns += total_ns
        self.max_ns = max(self.max_ns, max_ns)

    def summary(self) -> dict[str, float] | None:
        if not self.count:
            return None
        return {"mean": self.total_ns / self.count / 1e9, "max": self.max_ns / 1e9}


class Outbox:
    """One run's packets. Each one offered ends up as sent, or as refused with a reason."""

    ticks: TickSpread

    def __init__(
        self, *, seed: int, timestep_ns: int, slack_ns: int, connected: bool, counters: Counters
    ) -> None:
        self._seed = seed
        self._timestep_ns = timestep_ns
        self._slack_ns = slack_ns
        self._connected = connected
        self._counters = counters
        self.held_back = 0  # packets that waited for an earlier one of their sender
        self._queue: list[tuple[Packet, bool]] = []
        self._queued_bytes = 0
        self._next_id = 1
        self._offered = self._sent = self._reached = self._expired = 0
        self._refused: Counter[str] = Counter()
        self._radio_latency = _Delays()
        self._step_delay = _Delays()

    def offer(self, packet: Packet, *, from_behaviour: bool) -> None:
        self._offered += 1
        if not self._connected:
            self._refused["no_simulator"] += 1
        elif reason := overflow(packet, len(self._queue), self._queued_bytes):
            self._refuse(reason, packet.sender)
        else:
            self._queue.append((packet, from_behaviour))
            self._queued_bytes += packet.weight

    def busy_ratio(self, vehicle_id: str) -> float:
        """NaN stands for a radio that does not tell it."""
        return math.nan

    def count_refused(self, counts: Counter[str]) -> None:
        """Count packets that were refused on their way here."""
        self._offered += counts.total()
        self._refused += counts

    def counts(self) -> dict[str, Any]:
        return {
            "offered": self._offered,
            "sent": self._sent,
            "delivered": self._radio_latency.count,
            "unheard": self._sent - self._reached,
            "expired": self._expired,
            "refused": dict(self._refused),
            "radio_latency": self._radio_latency.summary(),
            "step_delay": self._step_delay.summary(),
        }

    def _refuse(self, reason: str, sender: str) -> None:
        self._refused[reason] += 1
        if reason not in USUAL_REFUSALS:
            self._counters.add(reason, f"a packet from {sender[:40]!r} is refused")

    def _take_queue(self, refusal: Callable[[str], str | None]) -> list[tuple[Packet, bool]]:
        """Empty the queue, and return the packets whose sender has no reason to be refused."""
        queue, self._queue, self._queued_bytes = self._queue, [], 0
        taken = []
        for entry in queue:
            if reason := refusal(entry[0].sender):
                self._refuse(reason, entry[0].sender)
            else:
                taken.append(entry)
        return taken

    def _edge_ns(self, now_ns: int) -> int:
        """Return how near to a step a packet is on its edge.

        With a timestep such as 1/30 s, a timer drifts from the steps by up to a nanosecond in each.
        """
        step = self._timestep_ns
        return min(self._slack_ns + now_ns // step, step // 20) if self._slack_ns else 0

    def _offset(self, sender: str, spread_ns: int) -> int:
        """Return the sender's offset from a step. Without it, packets on an edge would collide."""
        return draw(self._seed, sender) % spread_ns if spread_ns else 0
