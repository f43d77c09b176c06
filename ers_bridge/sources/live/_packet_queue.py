"""The queue of packets between ROS and the one session that simulates the radio."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from ...core import BridgeError, Counters
from ...radio import Packet, RadioInterface, Reception, overflow
from ._clock import FOREIGN_NS
from ._slots import Slots

# Publishes receptions under a step's stamp, and returns how many messages went to each topic.
Deliver = Callable[[int, Sequence[Reception]], Mapping[str, int]]


class PacketQueue:
    """Packets in here have ROS times, not simulated ones."""

    def __init__(self, slots: Slots, deliver: Deliver) -> None:
        self.deliver = deliver
        self.counters = Counters("packets")
        self.arrived: Counter[str] = Counter()  # by topic; lockstep clears it each step
        self._clock = slots.clock
        self._changed = slots.changed
        self._holder: RadioInterface | None = None
        self._queue: list[Packet] = []
        self._queued_bytes = 0
        self._refused: Counter[str] = Counter()

    def put(self, topic: str, packet: Packet) -> None:
        """Queue a packet or refuse it. A stamp that is zero, or of another clock, means now."""
        with self._changed:
            self.arrived[topic] += 1
            self._changed.notify_all()
            if self._holder is None:
                reason: str | None = "no_simulator"
            elif reason := overflow(packet, len(self._queue), self._queued_bytes):
                self._refused[reason] += 1
            else:
                now_ns = self._clock.read()[0] or 0
                if not packet.made_ns or abs(packet.made_ns - now_ns) > FOREIGN_NS:
                    packet = packet._replace(made_ns=now_ns)
                self._queue.append(packet)
                self._queued_bytes += packet.weight
                return
        hint = "; no client has taken the feature `packets`" if reason == "no_simulator" else ""
        self.counters.add(str(reason), f"a packet from {packet.sender[:40]!r} is refused{hint}")

    def hold(self, radio: RadioInterface) -> None:
        with self._changed:
            if self._holder is not None:
                raise BridgeError(
                    "busy", "another client holds the packets; connect without that feature"
                )
            self._holder = radio

    def take(self, until_ns: int) -> list[Packet]:
        """Return the packets made by then, in an order that does not depend on their arrival."""
        with self._changed:
            # One that is far ahead is from before the clock jumped back.
            due = [p for p in self._queue if not until_ns < p.made_ns <= until_ns + FOREIGN_NS]
            self._queue = [p for p in self._queue if until_ns < p.made_ns <= until_ns + FOREIGN_NS]
            self._queued_bytes -= sum(packet.weight for packet in due)
            self._book_refusals()
        return sorted(due, key=lambda packet: (packet.made_ns, packet.sender, packet.channel))

    def release(self) -> None:
        with self._changed:
            self._refused["run_ended"] += len(self._queue)
            self._book_refusals()
            self._holder, self._queue, self._queued_bytes = None, [], 0

    def _book_refusals(self) -> None:
        if self._holder is not None:
            self._holder.count_refused(+self._refused)
        self._refused.clear()
