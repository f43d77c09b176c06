"""The bridge's end of the radio: gives packets their times, keeps payloads, and counts."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..core import BridgeError, Counters
from ._packets import (
    MAX_QUEUED_BYTES,
    MAX_QUEUED_PACKETS,
    Packet,
    RadioReport,
    Reception,
    Transmission,
    overflow,
)
from ._refusals import USUAL_REFUSALS

_MAX_KEPT_PACKETS = 4 * MAX_QUEUED_PACKETS
_MAX_KEPT_BYTES = 4 * MAX_QUEUED_BYTES
KEEP_NS = 10_000_000_000


@dataclass
class _Delays:
    count: int = 0
    total_ns: int = 0
    max_ns: int = 0

    def add(self, delays_ns: list[int]) -> None:
        self.count += len(delays_ns)
        self.total_ns += sum(delays_ns)
        self.max_ns = max(self.max_ns, max(delays_ns, default=0))

    def summary(self) -> dict[str, float] | None:
        if not self.count:
            return None
        return {"mean": self.total_ns / self.count / 1e9, "max": self.max_ns / 1e9}


class RadioInterface:
    """One session's packets. Each one offered ends up as sent, or as refused with a reason."""

    def __init__(
        self, *, seed: int, timestep_ns: int, slack_ns: int, connected: bool, counters: Counters
    ) -> None:
        self._seed = seed
        self._timestep_ns = timestep_ns
        self._slack_ns = slack_ns
        self._connected = connected
        self._counters = counters
        self.held_back = 0  # packets that waited for an earlier one of their sender
        self._last_air_ns: dict[str, int] = {}  # by sender, while that time is still to come
        self._queue: list[tuple[Packet, bool]] = []
        self._queued_bytes = 0
        self._kept: dict[int, Transmission] = {}
        self._kept_bytes = 0
        self._oldest_id = self._next_id = 1
        self._heard: set[int] = set()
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

    def count_refused(self, counts: Counter[str]) -> None:
        """Count packets that were refused on their way here."""
        self._offered += counts.total()
        self._refused += counts

    def transmit(
        self, last_ns: int, now_ns: int, absence: Callable[[str], str | None]
    ) -> list[Transmission]:
        """Empty the queue at the end of a step. `absence` tells why a sender cannot send."""
        step = self._timestep_ns
        # A packet this near to a step is on its edge. With a timestep such as 1/30 s, a
        # behaviour's timer drifts from the steps by up to a nanosecond in each.
        near = min(self._slack_ns + now_ns // step, step // 20) if self._slack_ns else 0
        last_air_ns = {name: ns for name, ns in self._last_air_ns.items() if ns > now_ns}
        queue, timed = self._queue, []
        for place in sorted(range(len(queue)), key=[one.made_ns for one, _ in queue].__getitem__):
            packet = queue[place][0]
            if reason := absence(packet.sender):
                self._refuse(reason, packet.sender)
                continue
            air_ns = packet.made_ns + step
            if (
                now_ns - packet.made_ns <= near
                or (last_ns - packet.made_ns + near) % step <= 2 * near
            ):
                air_ns += self._offset(packet.sender)
            if air_ns < now_ns:
                # It reached the bridge too late. Delay it by whole steps, so that packets keep
                # their spacing.
                air_ns += -((air_ns - now_ns) // step) * step
            # Neither delay may let a packet overtake an earlier one of the same sender.
            if air_ns < last_air_ns.get(packet.sender, 0):
                air_ns = last_air_ns[packet.sender] + 1
                self.held_back += 1
            last_air_ns[packet.sender] = air_ns
            timed.append((air_ns, place))
        self._queue, self._queued_bytes, self._last_air_ns = [], 0, last_air_ns

        transmissions = []
        for number, (air_ns, place) in enumerate(sorted(timed), self._next_id):
            (made_ns, sender, receiver, channel, payload, priority), own = queue[place]
            transmissions.append(
                Transmission(
                    number, sender, receiver, channel, payload, made_ns, air_ns, own, priority
                )
            )
        self._kept.update(enumerate(transmissions, self._next_id))
        self._kept_bytes += sum(len(sent.payload) for sent in transmissions)
        self._next_id += len(transmissions)
        self._sent += len(transmissions)
        self._step_delay.add([sent.air_ns - sent.made_ns for sent in transmissions])
        self._forget_old(now_ns)
        return transmissions

    def receive(self, report: RadioReport, earliest_ns: int, latest_ns: int) -> list[Reception]:
        """Count the client's report, and return its receptions with their payloads."""
        for number, reason in report.unsent:
            if number not in self._kept and self._is_forgotten(number):
                sender = ""
            elif number in self._heard or number not in self._kept:
                raise BridgeError("bad_frame", f"packet {number} is unsent twice, or was received")
            else:
                sender = self._forget(number).sender
            self._sent -= 1
            self._refuse(reason, sender)

        receptions = []
        for number, receiver, time_ns, rssi_dbm in report.receptions:
            sent = self._kept.get(number)
            if sent is None:
                if not self._is_forgotten(number):
                    raise BridgeError("bad_frame", f"packet {number} is received, but was unsent")
                self._expired += 1
                self._counters.add(
                    "expired", f"packet {number} arrived after its payload was dropped"
                )
                continue
            _, sender, _, channel, payload, made_ns, air_ns, _, _ = sent
            if not (earliest_ns <= time_ns <= latest_ns and air_ns <= time_ns):
                raise BridgeError(
                    "bad_time",
                    f"packet {number} is received at {time_ns} ns, but it goes on air at {air_ns}"
                    f" ns, and this report covers {earliest_ns} to {latest_ns} ns",
                )
            if number not in self._heard:
                self._heard.add(number)
                self._reached += 1
            receptions.append(
                Reception(
                    number, sender, receiver, channel, payload, made_ns, air_ns, time_ns, rssi_dbm
                )
            )
        self._radio_latency.add([one.arrived_ns - one.air_ns for one in receptions])
        return receptions

    def end(self, unreported_after_ns: int | None) -> None:
        """Refuse what is queued, and what a client that left with no report had yet to send."""
        ended = len(self._queue)
        self._queue.clear()
        if unreported_after_ns is not None:
            waiting = sum(sent.air_ns > unreported_after_ns for sent in self._kept.values())
            self._sent -= waiting
            ended += waiting
        if ended:
            self._refused["run_ended"] += ended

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

    def _offset(self, sender: str) -> int:
        """Return the sender's offset in a step. Without it, packets on an edge would collide."""
        digest = hashlib.blake2b(f"{self._seed}/{sender}".encode(), digest_size=8).digest()
        return int.from_bytes(digest, "big") % self._timestep_ns

    def _refuse(self, reason: str, sender: str) -> None:
        self._refused[reason] += 1
        if reason not in USUAL_REFUSALS:
            self._counters.add(reason, f"a packet from {sender[:40]!r} is refused")

    def _is_forgotten(self, number: int) -> bool:
        if not 0 < number < self._next_id:
            raise BridgeError("bad_frame", f"the bridge never handed out a packet {number}")
        return number < self._oldest_id

    def _forget(self, number: int) -> Transmission:
        sent = self._kept.pop(number)
        self._kept_bytes -= len(sent.payload)
        self._heard.discard(number)
        return sent

    def _forget_old(self, now_ns: int) -> None:
        kept = self._kept
        while self._oldest_id < self._next_id:
            if (sent := kept.get(self._oldest_id)) is not None:
                roomy = len(kept) <= _MAX_KEPT_PACKETS and self._kept_bytes <= _MAX_KEPT_BYTES
                if roomy and now_ns - sent.air_ns <= KEEP_NS:
                    break
                self._forget(self._oldest_id)
            self._oldest_id += 1
