"""The frames of a live node: recent TF, and the choice of the world frame."""

from __future__ import annotations

import bisect
import threading
import time
from collections import defaultdict
from operator import attrgetter
from typing import NamedTuple

from ...core import Counters, Settings, log
from ..poses import (
    MAP,
    Framed,
    StampedTransform,
    Transformers,
    TransformTree,
    first_id_in,
    frame_name,
    frame_vehicle,
    frame_warnings,
    is_jump,
    likely_world,
    tf_namespace,
    unreachable,
)

_KEPT_NS = 10_000_000_000  # as long as tf2 keeps transforms
# Poses often arrive before the transforms that lead from their frame to the world's.
_SECONDS_FOR_FIRST_TF = 1.0
_SECONDS_BEFORE_GIVING_UP = 3.0
_STAMP = attrgetter("stamp_ns")


class _RecentHistory:
    def __init__(self) -> None:
        self._links: dict[str, list[StampedTransform]] = defaultdict(list)
        self._lock = threading.Lock()

    def add(self, child: str, link: StampedTransform) -> None:
        with self._lock:
            links = self._links[child]
            if links and is_jump(links[-1].stamp_ns, link.stamp_ns):
                links.clear()
            at = bisect.bisect_left(links, link.stamp_ns, key=_STAMP)
            links[at : bisect.bisect_right(links, link.stamp_ns, at, key=_STAMP)] = [link]
            del links[: max(0, bisect.bisect_left(links, link.stamp_ns - _KEPT_NS, key=_STAMP) - 1)]

    def around(
        self, child: str, stamp_ns: int
    ) -> tuple[StampedTransform | None, StampedTransform | None]:
        with self._lock:
            links = self._links[child]
            at = bisect.bisect_right(links, stamp_ns, key=_STAMP)
            return links[at - 1] if at else None, links[at] if at < len(links) else None


class WorldFrame(NamedTuple):
    world: str
    waiting: frozenset[str] = frozenset()  # the sources that cannot be placed yet
    error: str = ""


class LiveFrames:
    """The TF trees and the world frame. Only Slots calls it, while holding its lock."""

    def __init__(self, settings: Settings) -> None:
        self.trees: dict[str, TransformTree] = {}
        self.transformers = Transformers(settings, self.trees)
        self._settings = settings
        self._frame = frame_name(settings.frame)
        self.uses_tf = bool(self._frame)  # VehiclePoseArray alone is taken as it is
        self._world = self._frame
        self._settled_at = 0.0
        self._lost_since: float | None = None
        self._counters = Counters("frames")
        self._said: set[str] = set()
        self._vehicles: dict[str, tuple[int, dict[str, list[tuple[str, str]]]]] = {}

    def tree(self, topic: str) -> TransformTree:
        """Return the tree of a TF topic. It is made when it is first asked for."""
        namespace = tf_namespace(topic)
        if namespace not in self.trees:
            if not self.trees:
                self._settled_at = time.monotonic() + _SECONDS_FOR_FIRST_TF
            self.trees[namespace] = TransformTree(
                f"{namespace}tf", _RecentHistory(), self._settings.min_jump
            )
        return self.trees[namespace]

    def moved_by(self, topic: str) -> dict[str, list[tuple[str, str]]]:
        """Map each moving frame of a TF topic to the frames and ids of the vehicles it carries."""
        tree = self.tree(topic)
        if topic not in self._vehicles or self._vehicles[topic][0] != tree.changes:
            carried = defaultdict(list)
            if (topic_id := first_id_in(self._settings.topics, topic)) is not None:
                for frame in tree.parents:
                    vehicle = frame_vehicle(self._settings.child_frames, frame, topic, topic_id)
                    if vehicle and (mover := tree.mover(frame)):
                        carried[mover].append((frame, vehicle))
            self._vehicles[topic] = tree.changes, dict(carried)
        return self._vehicles[topic][1]

    def world_frame(self, sources: Framed) -> WorldFrame:
        """Choose the world frame for the sources that have vehicles now."""
        now, tops = time.monotonic(), [transformer.top(frame) for transformer, frame in sources]
        world = self._frame or (likely_world(tops) if any(tops) else self._world or MAP)
        lost = [
            transformer for transformer, frame in sources if not transformer.reaches(frame, world)
        ]
        problem = unreachable(sources, world, ("start_poses", "origin")) if lost else ""
        self._lost_since = (self._lost_since or now) if lost else None
        if self._lost_since and not self._frame:
            if not self.uses_tf:
                return WorldFrame(world, error=f"{problem}. To use TF, set the parameter frame")
            if now - self._lost_since > _SECONDS_BEFORE_GIVING_UP:
                return WorldFrame(world, error=problem)
        if not self._frame and world != MAP and (lost or now < self._settled_at):
            lost = [transformer for transformer, _ in sources]
        elif any(tops):
            if self._world not in ("", world):
                log.warning(
                    "the world frame has changed from %r to %r, so the positions jump. To keep to"
                    " one, set the parameter frame",
                    *(self._world, world),
                )
            self._world = world
        if problem:
            self._counters.add("unplaced", f"{problem}. Until then they are left out")
        return WorldFrame(world, frozenset(transformer.counters.source for transformer in lost))

    def review(self, sources: Framed) -> None:
        """Warn of what is wrong or doubtful, also while no client steps."""
        world_frame = self.world_frame(sources)
        found = (
            [] if world_frame.waiting else frame_warnings(sources, world_frame.world, "start_poses")
        )
        for text in filter(None, (world_frame.error, *found)):
            if text not in self._said:
                self._said.add(text)
                log.warning("%s", text)
        enu = self.transformers.enu
        if len(enu.origin) > 1 and not enu.given and "origin" not in self._said:
            self._said.add("origin")
            log.info("the origin is the first fix: %s", enu)
