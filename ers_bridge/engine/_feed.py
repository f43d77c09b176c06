"""What a session asks of its source of vehicles."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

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
    restarts_all: bool = False  # all vehicles leave and join again
    finished: bool = False
    packets: Sequence[Packet] = ()  # made up to the step's time, in simulated time
    restarted: Sequence[bytes] = ()  # the ids that do so, since their source's time jumped back


class Feed(Protocol):
    """One session's view of the source."""

    def step(self, time_ns: int, receptions: Sequence[Reception], waiting: Waiting) -> StepInput:
        """Pass on the receptions, and return the input for a time that never goes back."""

    def close(self, receptions: Sequence[Reception]) -> None:
        """Pass on the last receptions, and let go of everything."""


class RadioState(NamedTuple):
    time_ns: int  # the radio has run all events before this
    until_ns: int  # the behaviours let it run until this
    in_flight: bool  # a packet may arrive before then


@runtime_checkable
class PacedFeed(Feed, Protocol):
    """With exact timing: a feed that sends and receives between the steps too."""

    def hears_behaviours(self) -> bool:
        """Tell whether it wants the receptions of the behaviours' packets, beside its own."""

    def pace(
        self, radio: RadioState, receptions: Sequence[Reception], waiting: Waiting
    ) -> tuple[int, Sequence[Packet]]:
        """Pass on the receptions. Return how far the radio may run now, and the new packets."""


class Finish(Exception):
    """A feed raises this to end its run in good order."""
