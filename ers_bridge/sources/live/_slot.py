"""One live source's latest message, and what is known of those before it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ...core import Settings, Snapshot
from ..poses import Observation, PoseTransformer, SamplingIntervals, StampOrder, Transformers

Observe = Callable[[bytes], Observation]  # raises SourceError
# The rules that reject nothing.
KEPT = ("stale_step", "gap", "jump", "burst", "twist_frame", "clock_set", "far_fix")


@dataclass(eq=False, slots=True)
class Message:
    data: bytes  # empty for a TF frame, whose messages only say when it moved
    own_stamp_ns: int
    stamp_ns: int  # its own, or if that is zero, the ROS time at which it arrived
    progress_ns: int  # the ROS clock's progress when it arrived
    foreign: bool  # stamped by another clock than the ROS clock
    frame: str | None  # None if it lists no vehicle
    stay: int = 0  # it counts the gaps before it, and nothing is derived across one
    in_burst: bool = False
    left: bool = False  # its vehicles have left, in a gap after it
    used: bool = False  # a session has read it, and has counted its problems
    shared: tuple[str, Snapshot] | None = None  # a world frame, and what all sessions read in it


class Slot:
    """One source's latest message, still serialized. Only Slots changes it, under its lock.

    The message before it is kept too, for speeds that have to be derived. `observe` reads a
    message of any type but VehiclePoseArray.
    """

    def __init__(self, transformer: PoseTransformer, observe: Observe | None = None) -> None:
        self.transformer = transformer
        self.observe = observe
        self.counters = transformer.counters
        self.name = transformer.counters.source
        self.order = StampOrder(self.counters, "The newer message stays", "Its vehicles restart")
        self.message: Message | None = None
        self.previous: Message | None = None
        self.latched = False  # its publishers are transient-local, and may never publish again
        self.has_publisher = True
        self.stamps = SamplingIntervals()
        self.silences = SamplingIntervals()  # the longer of stamps and ROS clock
        self.received = 0
        self.overwritten = 0  # before any step used them
        self.restarts = 0
        self.gave_vehicles: bool | None = None  # at any step; None until one has read a message
        self.unplaced = False  # at the last step
        self.jumped_at: int | None = None  # the clock's progress when its own stamps jumped back

    @classmethod
    def empty(cls, name: str) -> Slot:
        return cls(Transformers(Settings(), {}).of_topic(name, None))

    def refusal(self) -> str:
        """Return why nothing that has arrived could be used, or nothing if that is not so."""
        if self.gave_vehicles or (self.gave_vehicles is None and self.message):
            return ""
        causes = [found.first for found in self.counters.findings() if found.rule not in KEPT]
        if causes or self.gave_vehicles is None:
            return "; ".join(causes)
        return "its frame cannot be brought into the world frame" if self.unplaced else ""

    def restart(self) -> None:
        """Forget the messages. Its vehicles leave, even if another comes before the next step."""
        self.message = self.previous = None
        self.restarts += 1


class Held(NamedTuple):
    """A slot as it was at one moment."""

    slot: Slot
    message: Message | None
    previous: Message | None
    restarts: int
    stale: bool
