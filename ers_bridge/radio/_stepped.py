"""The bridge's end of a radio with step timing: gives packets their times, and keeps payloads."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..core import BridgeError
from ._outbox import Outbox
from ._packets import MAX_QUEUED_BYTES, MAX_QUEUED_PACKETS, RadioReport, Reception, Transmission
from ._ticks import TickSpread

_MAX_KEPT_PACKETS = 4 * MAX_QUEUED_PACKETS
_MAX_KEPT_BYTES = 4 * MAX_QUEUED_BYTES
KEEP_NS = 10_000_000_000


class SteppedInterface(Outbox):
    """A packet goes on air one step after it is made."""

    def __init__(self, **common: Any) -> None:
        super().__init__(**common)
        self.ticks = TickSpread(self._seed, self._timestep_ns, self._timestep_ns)
        self._last_air_ns: dict[str, int] = {}  # by sender, while that time is still to come
        self._kept: dict[int, Transmission] = {}
        self._kept_bytes = 0
        self._oldest_id = 1
        self._heard: set[int] = set()

    def transmit(
        self, last_ns: int, now_ns: int, absence: Callable[[str], str | None]
    ) -> list[Transmission]:
        """Empty the queue at the end of a step. `absence` tells why a sender cannot send."""
        step, near = self._timestep_ns, self._edge_ns(now_ns)
        last_air_ns = {name: ns for name, ns in self._last_air_ns.items() if ns > now_ns}
        queue, timed = self._take_queue(absence), []
        # A recording gives the packets back in another order, which must make no difference.
        given = [packet for packet, from_behaviour in queue if not from_behaviour]
        given.sort(key=lambda packet: (packet.made_ns, packet.sender))
        stamps = [packet.made_ns for packet in given]
        spreads = dict(zip(stamps, self.ticks.spreads(given, stamps), strict=True))
        for place in sorted(range(len(queue)), key=lambda place: queue[place][0].made_ns):
            packet, from_behaviour = queue[place]
            air_ns = packet.made_ns + step
            spread_ns = 0 if from_behaviour else spreads[packet.made_ns]
            on_edge = (
                now_ns - packet.made_ns <= near
                or (last_ns - packet.made_ns + near) % step <= 2 * near
            )
            if on_edge and spread_ns <= step:
                air_ns += self._offset(packet.sender, step)
            elif spread_ns:
                air_ns += self.ticks.offset(packet.sender, spread_ns)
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
        self._last_air_ns = last_air_ns

        transmissions = []
        for number, (air_ns, place) in enumerate(sorted(timed), self._next_id):
            packet, from_behaviour = queue[place]
            transmissions.append(packet.timed(number, air_ns, from_behaviour))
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
            _, sender, _, channel, payload, made_ns, air_ns, _, _, _ = sent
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
                Reception._make(
                    (number, sender, receiver, channel, payload, made_ns, air_ns, time_ns, rssi_dbm)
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
