"""Spreads the packets that come from outside within the tick of the clock that they share."""

from __future__ import annotations

from collections.abc import Sequence

from ..core import draw
from ._packets import Packet

_ROOM_NS = 1_000_000  # for one sender's frame
_LONGEST_NS = 100_000_000  # a longer spread would only add delay
_SHORT_NS = 10_000_000
_GOLDEN_RATIO = 0.6180339887498949


class TickSpread:
    """Nodes on one simulated clock send at the same instant, and so their frames would collide.

    `tick_ns` is that clock's tick, or 0 to spread nothing. With None it is not known. Then only
    packets that share an instant are spread, within the least time that was seen between stamps.
    """

    def __init__(self, seed: int, timestep_ns: int, edge_spread_ns: int) -> None:
        self.tick_ns: int | None = None
        self._seed = seed
        self._timestep_ns = self._least_gap_ns = timestep_ns
        # Who sets a shorter spread on a step's edge wants none longer here.
        is_limited = edge_spread_ns < timestep_ns
        self._longest_ns = edge_spread_ns if is_limited else max(timestep_ns, _LONGEST_NS)
        self._ranks: dict[str, int] = {}
        self._last: Packet | None = None

    def spreads(self, packets: Sequence[Packet], instants_ns: Sequence[int]) -> list[int]:
        """Return the time to spread each packet over, given when each would reach its radio."""
        senders: dict[int, set[str]] = {}
        earlier = self._last
        for packet, instant_ns in zip(packets, instants_ns, strict=True):
            self._ranks.setdefault(packet.sender, len(self._ranks))
            senders.setdefault(instant_ns, set()).add(packet.sender)
            if earlier and earlier.made_ns == packet.made_ns:
                senders[instant_ns].add(earlier.sender)
            if self._last and (gap_ns := abs(packet.made_ns - self._last.made_ns)):
                self._least_gap_ns = min(self._least_gap_ns, gap_ns)
            self._last = packet
        if self.tick_ns == 0 or len(self._ranks) < 2:
            return [0] * len(packets)
        # A fine tick cannot hold the frames of many senders, so it is widened for them.
        room_ns = min((len(self._ranks) - 1) * _ROOM_NS, self._timestep_ns)
        spread_ns = min(max(self.tick_ns or self._least_gap_ns, room_ns), self._longest_ns)
        return [spread_ns if self.tick_ns or len(senders[ns]) > 1 else 0 for ns in instants_ns]

    def offset(self, sender: str, spread_ns: int) -> int:
        """Random offsets in a short spread would let some pairs collide for the whole run."""
        if spread_ns > _SHORT_NS:
            return draw(self._seed, sender) % spread_ns
        return int(self._ranks[sender] * _GOLDEN_RATIO % 1 * spread_ns)
