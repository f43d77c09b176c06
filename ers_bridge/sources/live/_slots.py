"""The latest message of each live topic, and their merger into one snapshot. No rclpy here."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...core import EMPTY, Counters, Snapshot, SourceError, log, merged, read_stamp, screened
from ..poses import ID, Framed, dead_reckoned, frame_source, id_in, is_static, tree_for
from ._clock import FOREIGN_NS, RosClock
from ._frames import REWIND_NS, LiveFrames
from ._view import Deserialize, Message, Reader


class Slot:
    """One source's latest message. It stays serialized until a step asks for it.

    The message before it is kept too, for speeds that have to be derived.
    """

    def __init__(self, topic: str, reader: Reader | None = None) -> None:
        self.topic = topic
        self.reader = reader or LiveFrames().reader((), topic)
        self.counters = self.reader.transformer.counters
        self.message: Message | None = None
        self.previous: Message | None = None
        self.received = 0
        self.overwritten = 0  # before any step used them
        self._decoded_from: Message | None = None
        self._decoded: Snapshot | None = None
        self._world = ""

    def put(self, message: Message) -> None:
        self.overwritten += self.message is not None and self.message is not self._decoded_from
        self.received += 1
        if self.message and self.message.stamp_ns < message.stamp_ns:
            self.previous = self.message
        self.message = message

    def clear(self) -> None:
        self.message = self.previous = self._decoded = None
        self.reader.forget()

    def decode(self, message: Message, previous: Message | None, world: str) -> Snapshot | None:
        """Return the message's screened snapshot, or if it is unusable, the last good one."""
        if world != self._world:
            self._world, self._decoded_from, self._decoded = world, None, None
            self.reader.forget()
        if message is not self._decoded_from:
            try:
                snapshot = self.reader.snapshot(message, previous, world)
            except SourceError as error:
                self._decoded_from = message
                self.counters.add("rejected_message", str(error))
            else:
                # Otherwise it is tried again, as its transform may still come.
                if snapshot is not None:
                    self._decoded_from, self._decoded = message, screened(snapshot, self.counters)
        return self._decoded


class Slots:
    """All slots of a node. Subscribers write, and sessions read, each from its own thread.

    `changed` guards the slots, and is notified of every message and every move of the clock.
    `topics` are names and patterns. A name has a slot for VehiclePoseArray from the start.
    """

    def __init__(
        self,
        topics: Sequence[str],
        clock: RosClock,
        *,
        stale_timeout: float = 0.0,
        dead_reckoning: float = 0.0,
        world: LiveFrames | None = None,
    ) -> None:
        self.clock = clock
        self.changed = threading.Condition()
        self.topics = list(dict.fromkeys(topics))
        self.world = world or LiveFrames()
        # Replaced and never changed, so that it can be walked through with no lock.
        self.slots = {
            topic: Slot(topic, self.world.reader(topics, topic))
            for topic in topics
            if ID not in topic
        }
        self.restarts = 0  # how often time has jumped back
        self._stale_ns = round(stale_timeout * 1e9)
        self._reckoning = dead_reckoning
        self._rewound_at: int | None = None
        # Readers have a lock of their own, so that decoding never holds up a subscriber.
        self._reading = threading.Lock()
        self._parts: list[tuple[Snapshot, Counters]] = []
        self._merged: Snapshot | None = None

    def open(self, topic: str, type_name: str, deserialize: Deserialize | None = None) -> None:
        """Make a slot for a topic whose type is now known."""
        with self.changed:
            self._add(Slot(topic, self.world.reader(self.topics, topic, type_name, deserialize)))

    def open_tf(self, topic: str) -> None:
        """A TF topic has no slot itself. Each frame that is a vehicle gets one as it moves."""
        with self.changed:
            self.world.uses_tf = True
            self.world.tree(topic)
            self.slots = {name: slot for name, slot in self.slots.items() if name != topic}

    def close(self, topic: str) -> None:
        """Let a topic's vehicles leave."""
        with self.changed:
            self.slots = {
                n: s for n, s in self.slots.items() if s.reader.transformer.topic != topic
            }
            self.changed.notify_all()

    def put(self, topic: str, data: bytes) -> None:
        if (slot := self.slots.get(topic)) is None:
            return  # it was on its way when the topic closed
        try:
            own_ns = read_stamp(data)
            if slot.reader.accepts(data):
                with self.changed:
                    self._put(slot, data, own_ns)
        except SourceError as error:
            slot.counters.add("rejected_message", str(error))

    def put_transforms(self, topic: str, message: Any) -> None:
        """Take in a TFMessage."""
        with self.changed:
            moved = self.world.tree(topic).add(
                message, static=is_static(topic), for_zero=lambda: self.clock.read()[0] or 0
            )
            carried_by = self.world.moved_by(self.topics, topic)
            for mover, own_ns in moved:
                for frame, vehicle in carried_by.get(mover, ()):
                    if (name := frame_source(topic, frame)) not in self.slots:
                        self._add(Slot(name, self.world.frame_reader(topic, frame, vehicle)))
                    self._put(self.slots[name], b"", own_ns)
            self.changed.notify_all()

    def review(self) -> None:
        """Log what is wrong with the sources' frames."""
        with self.changed:
            self.world.review(self._framed())

    def set_clock(self, time_ns: int) -> None:
        with self.changed:
            old_ns = self.clock.set(time_ns)
            if old_ns is not None and time_ns < old_ns:
                self._drop_nearer(old_ns, than=time_ns)
                # The stamps may have told of this jump a moment ago.
                since = self._rewound_at
                self.restarts += since is None or self.clock.read()[1] - since > REWIND_NS
                self._rewound_at = None
            self.changed.notify_all()

    def clear(self) -> None:
        """Forget all messages. A TF frame is a vehicle again when it next moves."""
        with self.changed:
            self.slots = {
                n: s for n, s in self.slots.items() if not s.reader.transformer.child_frame
            }
            for slot in self.slots.values():
                slot.clear()

    def stamps(self) -> dict[str, int | None]:
        """Return the own stamp of the latest message of each source that a step can wait for."""
        with self.changed:
            waiting = self.world.world_frame(self._framed()).waiting if self.world.uses_tf else ()
            stamps = {
                name: slot.message.own_stamp_ns if slot.message and name not in waiting else None
                for name, slot in self.slots.items()
            }
            served = {slot.reader.transformer.topic for slot in self.slots.values()}
            for pattern in self.topics:
                if pattern not in served and all(id_in(pattern, one) is None for one in served):
                    stamps[pattern] = None
            return stamps

    def links(self) -> dict[str, int]:
        """Return the latest stamp of each moving transform that a source's poses go through."""
        with self.changed:
            return {
                f"the transform of {child!r} for {transformer.topic}": stamp_ns
                for transformer, frame in (self._framed() if self.world.trees else ())
                if (tree := tree_for(transformer.topic, self.world.trees))
                for child, stamp_ns in tree.stamps_above(frame)
            }

    def read(self, time_ns: int | None) -> tuple[Snapshot | None, int]:
        """Return the vehicles for a step at this ROS time, and the number of restarts so far."""
        with self._reading:
            with self.changed:
                restarts = self.restarts
                progress_ns = self.clock.read()[1]
                world_frame = self.world.world_frame(self._framed())
                held = [
                    (slot, slot.message, slot.previous)
                    for name, slot in self.slots.items()
                    if slot.message and name not in world_frame.waiting
                ]
            if world_frame.error:
                raise SourceError(world_frame.error)
            if not held:
                return None, restarts
            parts = []
            for slot, message, previous in held:
                if self._is_stale(message, progress_ns):
                    slot.counters.add(
                        "stale_step", "silent past stale_timeout, so its vehicles left"
                    )
                elif (snapshot := slot.decode(message, previous, world_frame.world)) is not None:
                    if self._reckoning and time_ns is not None and not message.foreign:
                        age = (time_ns - snapshot.stamp_ns) / 1e9
                        snapshot = dead_reckoned(
                            snapshot, max(-self._reckoning, min(age, self._reckoning))
                        )
                    parts.append((snapshot, slot.counters))
            if not parts:
                return replace(
                    EMPTY, stamp_ns=max(message.stamp_ns for _, message, _ in held)
                ), restarts
            if parts != self._parts:
                self._merged = merged(parts)
                self._parts = parts
            return self._merged, restarts

    def _add(self, slot: Slot) -> None:
        """Slots keep the order of `topics`, in which shared ids are settled."""

        def rank(one: Slot) -> tuple[list[bool], str]:
            topic = one.reader.transformer.topic
            return [id_in(pattern, topic) is None for pattern in self.topics], one.topic

        slots = self.slots | {slot.topic: slot}
        self.slots = {one.topic: one for one in sorted(slots.values(), key=rank)}
        if vehicle := slot.reader.transformer.vehicle:
            log.info("%s is the vehicle %r", slot.topic, vehicle)

    def _put(self, slot: Slot, data: bytes, own_ns: int) -> None:
        now_ns, progress_ns = self.clock.read()
        stamp_ns = own_ns or now_ns or 0
        foreign = now_ns is not None and abs(stamp_ns - now_ns) > FOREIGN_NS
        if own_ns and slot.message and own_ns < slot.message.own_stamp_ns - REWIND_NS:
            self._drop_nearer(slot.message.own_stamp_ns, than=own_ns)
            self.restarts += 1
            self._rewound_at = progress_ns
        slot.put(Message(data, own_ns, stamp_ns, progress_ns, foreign, slot.reader.frame(data)))
        self.changed.notify_all()

    def _is_stale(self, message: Message, progress_ns: int) -> bool:
        return 0 < self._stale_ns < progress_ns - message.progress_ns

    def _framed(self) -> Framed:
        progress_ns = self.clock.read()[1]
        return [
            (slot.reader.transformer, message.frame)
            for slot in self.slots.values()
            if (message := slot.message)
            and message.frame is not None
            and not self._is_stale(message, progress_ns)
        ]

    def _drop_nearer(self, old_ns: int, *, than: int) -> None:
        """Forget the messages from before a jump. Some from after it may be here already."""
        since_ns = self.clock.read()[1] - min(old_ns - than, REWIND_NS) // 2
        for slot in self.slots.values():
            if (message := slot.message) and (
                2 * message.stamp_ns > old_ns + than or message.progress_ns < since_ns
            ):
                slot.clear()
