"""What a session asks of its source of vehicles."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..core import Snapshot
from ..radio import Packet, Reception

# Called with a reason, several times a second, during anything that takes long. It keeps the
# client informed, and raises if the client or the bridge is gone.
Waiting = Callable[[str], None]


@dataclass(frozen=True)
class StepInput:
    """The input of one step."""

    snapshot: Snapshot | None  # screened; the same object as last time if nothing changed
    age_ns: int | None = None
    lag_ns: int | None = None
    afresh: bool = False  # all vehicles leave and join again
    finished: bool = False
    packets: Sequence[Packet] = ()  # made up to the step's time, in simulated time
    restarted: Sequence[bytes] = ()  # the ids that do so, since their source's time jumped back


class Feed(Protocol):
    """One session's view of the source."""

    def step(self, time_ns: int, receptions: Sequence[Reception], waiting: Waiting) -> StepInput:
        """Pass on the receptions, and return the input for a time that never goes back."""

    def close(self, receptions: Sequence[Reception]) -> None:
        """Pass on the last receptions, and let go of everything."""
