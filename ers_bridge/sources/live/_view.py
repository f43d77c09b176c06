"""Turns the serialized messages of one live source into snapshots in the world frame."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ...core import Snapshot, SourceError, is_empty_list, read_frame, read_poses
from ..poses import (
    Adapter,
    MotionTracker,
    Observation,
    PoseTransformer,
    frame_itself,
    frame_name,
    is_incomplete,
    published_frame,
    snapshot_of,
)

Deserialize = Callable[[bytes], Any]  # raises SourceError


@dataclass(frozen=True, slots=True)
class Message:
    data: bytes
    own_stamp_ns: int
    stamp_ns: int  # its own, or if that is zero, the ROS time at which it arrived
    progress_ns: int  # the ROS clock's progress when it arrived
    foreign: bool  # stamped by another clock than the ROS clock
    frame: str | None = None  # None if it lists no vehicle


class Reader:
    """Reads VehiclePoseArray, as columns. The subclasses read the other types."""

    def __init__(self, transformer: PoseTransformer) -> None:
        self.transformer = transformer

    def accepts(self, data: bytes) -> bool:
        """Tell whether a message that has just arrived is to take the slot."""
        return True

    def frame(self, data: bytes) -> str | None:
        return None if is_empty_list(data) else frame_name(read_frame(data))

    def snapshot(self, message: Message, previous: Message | None, world: str) -> Snapshot | None:
        """Return the vehicles, not yet screened; or None if TF cannot place them yet."""
        snapshot = read_poses(message.data)
        if snapshot.stamp_ns != message.stamp_ns:
            snapshot = replace(snapshot, stamp_ns=message.stamp_ns)
        if not self.transformer.adjustment and snapshot.frame_id in ("", world):
            return snapshot
        return self.transformer.snapshot(snapshot, world)

    def forget(self) -> None:
        """The next pose does not follow from the last."""


class _ObservationReader(Reader):
    def __init__(self, transformer: PoseTransformer) -> None:
        super().__init__(transformer)
        self._tracker = MotionTracker()
        self._last: Message | None = None

    def observation(self, data: bytes) -> Observation:
        raise NotImplementedError

    def snapshot(self, message: Message, previous: Message | None, world: str) -> Snapshot | None:
        transformer, tracker = self.transformer, self._tracker
        observation = self.observation(message.data)
        transformer.has_twist |= observation.has_twist
        if (rows := transformer.rows(message.stamp_ns, observation, world)) is None:
            return None
        # What is derived comes from the last two messages, as in a bag, however seldom it steps.
        if previous and previous is not self._last and any(map(is_incomplete, rows)):
            with suppress(SourceError):
                if earlier := transformer.rows(
                    previous.stamp_ns, self.observation(previous.data), world
                ):
                    tracker.complete(previous.stamp_ns, earlier)
        self._last = message
        rows = tracker.complete(message.stamp_ns, rows)
        snapshot = snapshot_of(message.stamp_ns, published_frame(world), rows)
        return transformer.adjustment.snapshot(snapshot)

    def forget(self) -> None:
        self._tracker, self._last = MotionTracker(), None


class AdaptedReader(_ObservationReader):
    def __init__(
        self, transformer: PoseTransformer, adapter: Adapter, deserialize: Deserialize
    ) -> None:
        super().__init__(transformer)
        self._adapter = adapter
        self._deserialize = deserialize

    def observation(self, data: bytes) -> Observation:
        return self._adapter.read(self._deserialize(data))

    def accepts(self, data: bytes) -> bool:
        """Only fixes are looked into on arrival: the first is the origin, and some are none."""
        if (enu := self.transformer.enu) is None:
            return True
        if not (bodies := self.observation(data).bodies):
            self.transformer.counters.add("no_fix", "a message has no fix, and is skipped")
            return False
        enu.settle(*bodies[0].position)
        return True


class FrameReader(_ObservationReader):
    """A TF frame. Its messages are empty, and only say when it moved."""

    def observation(self, data: bytes) -> Observation:
        return frame_itself(self.transformer.child_frame)

    def frame(self, data: bytes) -> str | None:
        return self.transformer.child_frame
