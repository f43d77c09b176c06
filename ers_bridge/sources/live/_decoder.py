"""What one view knows of one slot."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core import Counters, Floats, Snapshot, SourceError, read_poses, screened
from ..poses import PoseWarnings, Row, has_position, is_incomplete
from ._slot import Message, Observe, Slot


class Sampled(NamedTuple):
    """A message's vehicles in the world frame, before their motion is derived."""

    message: Message
    rows: list[Row]
    in_burst: bool


class Decoder:
    """Decodes one slot's messages, until its time jumps back or the world frame changes.

    A VehiclePoseArray becomes `snapshot` at once. Other types leave their rows in `due`, so that
    the view can derive the motion of all slots together, and put the result in `poses`.
    """

    def __init__(self, slot: Slot, world: str, restarts: int, counts: bool) -> None:
        self.world, self.restarts, self.vehicle = world, restarts, slot.transformer.vehicle
        self.adjustment = slot.transformer.adjustment
        self.snapshot: Snapshot | None = None
        self.due: list[Sampled] = []
        self.last: Sampled | None = None
        self.poses: Floats | None = None
        self.numbers: dict[str, int] = {}  # of its vehicles, in the view's memory
        self._quiet = Counters(slot.name, warns=False)
        self.counters = self.noting = slot.counters if counts else self._quiet
        self._counts = counts
        self._observe = slot.observe
        self._transformer = replace(slot.transformer)  # a copy, since it learns from the messages
        self._message: Message | None = None

    def decode(self, message: Message, previous: Message | None) -> None:
        """An unusable message changes nothing, so the last good one holds."""
        if message is self._message:
            return
        if message.shared and message.shared[0] == self.world:
            self._message, self.snapshot = message, message.shared[1]
            return
        self.noting = self._transformer.counters = self._quiet if message.used else self.counters
        try:
            observe = self._observe
            if not (
                self._observed(observe, message, previous) if observe else self._listed(message)
            ):
                return  # it is tried again, as its transform may still come
        except SourceError as error:
            self.noting.add("rejected_message", str(error))
        self._message = message
        message.used |= self._counts

    def has_vehicles(self) -> bool:
        if any(sampled and sampled.rows for sampled in (self.last, *self.due)):
            return True
        return self.snapshot is not None and not np.isnan(self.snapshot.poses).all()

    def _listed(self, message: Message) -> bool:
        snapshot = read_poses(message.data)
        if snapshot.stamp_ns != message.stamp_ns:
            snapshot = replace(snapshot, stamp_ns=message.stamp_ns)
        if self.adjustment or snapshot.frame_id not in ("", self.world):
            if (placed := self._transformer.snapshot(snapshot, self.world)) is None:
                return False
            snapshot = placed
        self.snapshot = screened(snapshot, self.noting)
        # Only what needs neither TF nor earlier messages is the same for every session.
        if self._counts and message.frame in (None, "", self.world):
            message.shared = self.world, self.snapshot
        return True

    def _observed(self, observe: Observe, message: Message, previous: Message | None) -> bool:
        transformer, world = self._transformer, self.world
        observation = observe(message.data)
        transformer.has_twist |= observation.has_twist
        if (rows := transformer.rows(message.stamp_ns, observation, world)) is None:
            return False
        if self.vehicle and not has_position(rows[0].pose):
            self.noting.add("non_finite", "a position is not finite, and is skipped")
            return True
        last_ns = self.last.message.stamp_ns if self.last else -1
        derives = any(map(is_incomplete, rows))
        # As in a bag, speed and yaw come from the last two messages, however seldom it steps.
        if derives and previous and previous.stamp_ns > last_ns:
            with suppress(SourceError):
                if earlier := transformer.rows(previous.stamp_ns, observe(previous.data), world):
                    self.due.append(Sampled(previous, earlier, False))
        in_burst = message.in_burst and (not previous or last_ns > previous.stamp_ns)
        if derives and message.in_burst and not in_burst:
            self.noting.note("burst", PoseWarnings().burst(rows[0].id, message.stamp_ns))
            self.noting.tell("so far")
        self.due.append(Sampled(message, rows, in_burst or message.stamp_ns == last_ns))
        return True
