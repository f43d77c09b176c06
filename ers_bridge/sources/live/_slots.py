"""The latest message of each live source. A slot is never a queue."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from ...core import Settings, Snapshot, SourceError, is_empty_list, log, read_frame, read_stamp
from ..poses import (
    ADAPTERS,
    ID,
    JUMP_NS,
    Framed,
    Observation,
    PoseTransformer,
    StampOrder,
    Transformers,
    frame_itself,
    frame_name,
    frame_source,
    id_in,
    is_stale,
    is_static,
    tree_for,
)
from ._clock import FOREIGN_NS, RosClock
from ._frames import LiveFrames, WorldFrame

Observe = Callable[[bytes], Observation]  # raises SourceError


@dataclass(eq=False, slots=True)
class Message:
    data: bytes  # empty for a TF frame, whose messages only say when it moved
    own_stamp_ns: int
    stamp_ns: int  # its own, or if that is zero, the ROS time at which it arrived
    progress_ns: int  # the ROS clock's progress when it arrived
    foreign: bool  # stamped by another clock than the ROS clock
    frame: str | None  # None if it lists no vehicle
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
        self.order = StampOrder(
            self.counters, "The newer message stays", "Its vehicles start afresh"
        )
        self.message: Message | None = None
        self.previous: Message | None = None
        self.latched = False  # its publishers are transient-local, and may never publish again
        self.received = 0
        self.overwritten = 0  # before any step used them
        self.restarts = 0
        self.jumped_at: int | None = None  # the clock's progress when its own stamps jumped back

    @classmethod
    def empty(cls, name: str) -> Slot:
        return cls(Transformers(Settings(), {}).of_topic(name, None))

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


class Slots:
    """All slots of a node. Subscribers write, and sessions read, each from its own thread."""

    def __init__(self, settings: Settings, clock: RosClock) -> None:
        self.settings = settings
        self.clock = clock
        self.frames = LiveFrames(settings)
        self._transformers = self.frames.transformers
        self._lock = threading.Condition()
        # Replaced and never changed, so that it can be walked through with no lock. A topic that
        # is named, and not a pattern, has a slot for VehiclePoseArray from the start.
        self.slots = {
            topic: Slot(self._transformers.of_topic(topic, None))
            for topic in settings.topics
            if ID not in topic
        }

    def open(self, topic: str, type_name: str, deserialize: Callable[[bytes], Any]) -> None:
        """Make a slot for a topic whose type is now known."""
        adapter = ADAPTERS.get(type_name)
        observe = adapter and (lambda data: adapter.read(deserialize(data)))
        with self._lock:
            self.frames.uses_tf |= adapter is not None
            self._add(Slot(self._transformers.of_topic(topic, adapter), observe or None))

    def open_tf(self, topic: str) -> None:
        """A TF topic has no slot itself. Each frame that is a vehicle gets one as it moves."""
        with self._lock:
            self.frames.uses_tf = True
            self.frames.tree(topic)
            self.slots = {name: slot for name, slot in self.slots.items() if name != topic}

    def close(self, topic: str) -> None:
        """Let a topic's vehicles leave."""
        with self._lock:
            self.slots = {n: s for n, s in self.slots.items() if s.transformer.topic != topic}
            self._lock.notify_all()

    def put(self, topic: str, data: bytes, latched: bool = False) -> None:
        if (slot := self.slots.get(topic)) is None:
            return  # it was on its way when the topic closed
        try:
            own_ns = read_stamp(data)
            frame = None if is_empty_list(data) else frame_name(read_frame(data))
            # Only GNSS is decoded on arrival, because the first fix is the origin.
            if (enu := slot.transformer.enu) and slot.observe:
                if not (fixes := slot.observe(data).bodies):
                    slot.counters.add("no_fix", "a message has no fix, and is skipped")
                    return
                enu.settle(*fixes[0].position)
        except SourceError as error:
            slot.counters.add("rejected_message", str(error))
            return
        with self._lock:
            slot.latched = latched
            self._put(slot, data, own_ns, frame)

    def put_transforms(self, topic: str, message: Any) -> None:
        """Take in a TFMessage."""
        with self._lock:
            moved = self.frames.tree(topic).add(
                message, static=is_static(topic), for_zero=lambda: self.clock.read()[0] or 0
            )
            carried_by = self.frames.moved_by(topic)
            for mover, own_ns in moved:
                for frame, vehicle in carried_by.get(mover, ()):
                    if (name := frame_source(topic, frame)) not in self.slots:
                        transformer = self._transformers.of_frame(topic, frame, vehicle)
                        self._add(Slot(transformer, partial(_frame_itself, frame)))
                    self._put(self.slots[name], b"", own_ns, frame)
            self._lock.notify_all()

    def set_clock(self, time_ns: int) -> None:
        with self._lock:
            old_ns = self.clock.set(time_ns)
            if old_ns is not None and time_ns < old_ns:
                for slot in self.slots.values():
                    self._follow_clock_jump(slot, old_ns, time_ns)
            self._lock.notify_all()

    def clear(self) -> None:
        """Forget all messages. A TF frame is a vehicle again when it next moves."""
        with self._lock:
            self.slots = {n: s for n, s in self.slots.items() if not s.transformer.child_frame}
            for slot in self.slots.values():
                slot.restart()
                slot.order.newest_ns = 0

    def wait(self, lacking: Callable[[], str], seconds: float) -> str:
        """Return what `lacking` says. If it gives a reason, first wait for a message or wake()."""
        with self._lock:
            if reason := lacking():
                self._lock.wait(seconds)
            return reason

    def wake(self) -> None:
        with self._lock:
            self._lock.notify_all()

    def held(self) -> tuple[WorldFrame, list[Held]]:
        """Return the world frame and all slots, as they are at this moment."""
        with self._lock:
            progress_ns = self.clock.read()[1]
            return self.frames.world_frame(self._framed()), [
                Held(one, one.message, one.previous, one.restarts, self._is_stale(one, progress_ns))
                for one in self.slots.values()
            ]

    def stamps(self) -> dict[str, int | None]:
        """Return the own stamp of the latest message of each source that a step can wait for."""
        with self._lock:
            waiting = self.frames.world_frame(self._framed()).waiting if self.frames.uses_tf else ()
            stamps = {
                name: slot.message.own_stamp_ns if slot.message and name not in waiting else None
                for name, slot in self.slots.items()
            }
            served = {slot.transformer.topic for slot in self.slots.values()}
        for pattern in self.settings.topics:
            if pattern not in served and all(id_in(pattern, one) is None for one in served):
                stamps[pattern] = None
        return stamps

    def transform_stamps(self) -> dict[str, int]:
        """Return the latest stamp of each moving transform that a source's poses go through."""
        with self._lock:
            return {
                f"the transform of {child!r} for {transformer.topic}": stamp_ns
                for transformer, frame in (self._framed() if self.frames.trees else ())
                if (tree := tree_for(transformer.topic, self.frames.trees))
                for child, stamp_ns in tree.stamps_above(frame)
            }

    def review(self) -> None:
        """Log what is wrong with the sources' frames."""
        with self._lock:
            self.frames.review(self._framed())

    def _add(self, slot: Slot) -> None:
        """Keep the slots in the order of `topics`, since the first one wins a shared id."""

        def rank(one: Slot) -> tuple[list[bool], str]:
            topic = one.transformer.topic
            return [id_in(pattern, topic) is None for pattern in self.settings.topics], one.name

        slots = self.slots | {slot.name: slot}
        self.slots = {one.name: one for one in sorted(slots.values(), key=rank)}
        if vehicle := slot.transformer.vehicle:
            log.info("%s is the vehicle %r", slot.name, vehicle)

    def _put(self, slot: Slot, data: bytes, own_ns: int, frame: str | None) -> None:
        slot.received += 1
        if slot.order.is_late(own_ns):
            return
        now_ns, progress_ns = self.clock.read()
        stamp_ns = own_ns or now_ns or 0
        if old := slot.message:
            slot.overwritten += not old.used
            if 0 < own_ns < old.own_stamp_ns:
                slot.restart()
                slot.jumped_at = progress_ns
                self._drop_leftovers(old.own_stamp_ns, own_ns)
            elif old.stamp_ns < stamp_ns:
                slot.previous = old
        foreign = now_ns is not None and abs(stamp_ns - now_ns) > FOREIGN_NS
        slot.message = Message(data, own_ns, stamp_ns, progress_ns, foreign, frame)
        self._lock.notify_all()

    def _follow_clock_jump(self, slot: Slot, old_ns: int, new_ns: int) -> None:
        """Forget a message from before the jump. One from after it may have overtaken /clock."""
        message, progress_ns = slot.message, self.clock.read()[1]
        if message is None:
            return
        recent_ns = min(old_ns - new_ns, JUMP_NS) // 2
        is_new = (
            2 * message.stamp_ns <= old_ns + new_ns
            and progress_ns - message.progress_ns <= recent_ns
        )
        told = slot.jumped_at is not None and progress_ns - slot.jumped_at <= JUMP_NS
        slot.order.newest_ns, slot.jumped_at = message.own_stamp_ns if is_new else 0, None
        if not (slot.latched or (is_new and told)):
            slot.restart()
            slot.message = message if is_new else None

    def _drop_leftovers(self, old_ns: int, new_ns: int) -> None:
        """When a bag loops, drop the sources that fell silent in the part that is now to come."""
        progress_ns = self.clock.read()[1]
        for slot in self.slots.values():
            message = slot.message
            if message and not slot.latched and new_ns < message.own_stamp_ns < old_ns - JUMP_NS:
                interval_ns = message.stamp_ns - (slot.previous or message).stamp_ns
                if progress_ns - message.progress_ns > max(JUMP_NS, 2 * interval_ns):
                    slot.restart()
                    slot.order.newest_ns = 0

    def _is_stale(self, slot: Slot, progress_ns: int) -> bool:
        silent_ns = progress_ns - slot.message.progress_ns if slot.message else 0
        return is_stale(silent_ns, self.settings.stale_timeout)

    def _framed(self) -> Framed:
        progress_ns = self.clock.read()[1]
        return [
            (slot.transformer, slot.message.frame)
            for slot in self.slots.values()
            if slot.message
            and slot.message.frame is not None
            and not self._is_stale(slot, progress_ns)
        ]


def _frame_itself(frame: str, data: bytes) -> Observation:
    return frame_itself(frame)
