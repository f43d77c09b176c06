"""Decodes the slots into one snapshot. Each reader has a view, so none changes another's run."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from ...core import EMPTY, Counters, Snapshot, SourceError, merged, read_poses, screened
from ..poses import MotionTracker, dead_reckoned, is_incomplete, published_frame, snapshot_of
from ._slots import Message, Observe, Slot, Slots


class View:
    """With `counts` false, as for RViz, it leaves no trace in the diagnostics either."""

    def __init__(self, slots: Slots, *, counts: bool = True) -> None:
        # After read(), these name the sources whose time has jumped back, and their vehicles.
        self.restarted_sources: list[str] = []
        self.restarted: list[bytes] = []
        self._slots = slots
        self._counts = counts
        self._decoders: dict[Slot, _Decoder] = {}
        self._parts: list[tuple[Snapshot, Counters]] = []
        self._merged: Snapshot | None = None

    def read(self, time_ns: int | None) -> Snapshot | None:
        """Return the vehicles for a step at this ROS time; None before the first message."""
        (world, waiting, error), all_held = self._slots.held()
        if error:
            raise SourceError(error)
        before, self._decoders, parts = self._decoders, {}, []
        self.restarted_sources, self.restarted = [], []
        for slot, message, previous, restarts, stale in all_held:
            decoder = before.get(slot)
            restarted = decoder is not None and decoder.restarts != restarts
            if decoder is None or restarted or decoder.world != world:
                decoder = _Decoder(slot, world, restarts, self._counts)
            self._decoders[slot] = decoder
            self.restarted_sources += [slot.name] * restarted
            if message is None or slot.name in waiting:
                continue
            if stale:
                decoder.counters.add(
                    "stale_step", "silent past stale_timeout, so its vehicles left"
                )
            snapshot = None if stale else decoder.decode(message, previous)
            if snapshot is None:
                snapshot = replace(EMPTY, stamp_ns=message.stamp_ns)
            elif (most := self._slots.settings.dead_reckoning) and time_ns is not None:
                age = 0 if message.foreign else (time_ns - snapshot.stamp_ns) / 1e9
                snapshot = dead_reckoned(snapshot, max(-most, min(age, most)))
            self.restarted += snapshot.ids.tolist() if restarted else []
            parts.append((snapshot, decoder.counters))
        if parts != self._parts:
            self._merged = merged(parts) if parts else None
            self._parts = parts
        return self._merged

    def all_restarted(self) -> bool:
        """Tell whether the time of every source has jumped back since the last read()."""
        slots = self._slots.slots.values()
        known = [(one, self._decoders[one]) for one in slots if one in self._decoders]
        return bool(known) and all(slot.restarts != decoder.restarts for slot, decoder in known)


class _Decoder:
    """What one view knows of one slot, until its time jumps back or the world frame changes."""

    def __init__(self, slot: Slot, world: str, restarts: int, counts: bool) -> None:
        self.world = world
        self.restarts = restarts
        self._quiet = Counters(slot.name, warns=False)
        self.counters = slot.counters if counts else self._quiet
        self._counts = counts
        self._observe = slot.observe
        self._transformer = replace(slot.transformer)  # a copy, since it learns from the messages
        self._tracker = MotionTracker()
        self._message: Message | None = None
        self._snapshot: Snapshot | None = None

    def decode(self, message: Message, previous: Message | None) -> Snapshot | None:
        """Return the message's screened snapshot, or if it is unusable, the last good one."""
        if message is self._message:
            return self._snapshot
        if message.shared and message.shared[0] == self.world:
            self._message, self._snapshot = message, message.shared[1]
            return self._snapshot
        counters = self._transformer.counters = self._quiet if message.used else self.counters
        try:
            if self._observe:
                snapshot = self._observed(self._observe, message, previous)
            else:
                snapshot = self._listed(message)
        except SourceError as error:
            counters.add("rejected_message", str(error))
        else:
            if snapshot is None:
                return self._snapshot  # it is tried again, as its transform may still come
            self._snapshot = screened(snapshot, counters)
            # Only what needs neither TF nor earlier messages is the same for every session.
            if self._counts and not self._observe and message.frame in (None, "", self.world):
                message.shared = self.world, self._snapshot
        self._message = message
        message.used |= self._counts
        return self._snapshot

    def _listed(self, message: Message) -> Snapshot | None:
        snapshot = read_poses(message.data)
        if snapshot.stamp_ns != message.stamp_ns:
            snapshot = replace(snapshot, stamp_ns=message.stamp_ns)
        if not self._transformer.adjustment and snapshot.frame_id in ("", self.world):
            return snapshot
        return self._transformer.snapshot(snapshot, self.world)

    def _observed(
        self, observe: Observe, message: Message, previous: Message | None
    ) -> Snapshot | None:
        transformer, world = self._transformer, self.world
        observation = observe(message.data)
        transformer.has_twist |= observation.has_twist
        if (rows := transformer.rows(message.stamp_ns, observation, world)) is None:
            return None
        # As in a bag, speed and yaw come from the last two messages, however seldom it steps.
        if previous and previous is not self._message and any(map(is_incomplete, rows)):
            with suppress(SourceError):
                if earlier := transformer.rows(previous.stamp_ns, observe(previous.data), world):
                    self._tracker.complete(previous.stamp_ns, earlier)
        rows = self._tracker.complete(message.stamp_ns, rows)
        snapshot = snapshot_of(message.stamp_ns, published_frame(world), rows)
        return transformer.adjustment.snapshot(snapshot)
