"""Reads the vehicles and packets of a bag into timelines."""

from __future__ import annotations

import heapq
import itertools
import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from ...bags import PACKET_TYPE, Bag
from ...core import POSE_ARRAY_TYPE, Counters, Settings, SourceError, log, read_frame, with_progress
from ...radio import Packet
from ..poses import (
    ADAPTERS,
    TF_TYPES,
    Observation,
    PoseTransformer,
    Row,
    Transformers,
    frame_itself,
    frame_name,
    frame_warnings,
    has_position,
    likely_world,
    published_frame,
    tf_namespace,
    unreachable,
)
from ..timeline import (
    Contents,
    Extent,
    Packets,
    Sample,
    SampleStore,
    Timeline,
    Trajectories,
    completed,
    first_place,
    last_of_each_stamp,
    read_entry,
    snapshot_timeline,
    store_snapshots,
    warn_if_apart,
)
from ._bag_choice import chosen_topics, frame_vehicles
from ._bag_topics import BagFrames, BagTopic

_APART_NS = 86_400_000_000_000


@dataclass
class _Part:
    """A topic or a TF frame, before it is placed in the world."""

    transformer: PoseTransformer
    series: int = 0
    # None for VehiclePoseArray, which stays in columns.
    observations: Callable[[], Iterator[tuple[int, Observation]]] | None = None
    frames: dict[str, None] = field(default_factory=dict)  # in order of appearance


def read_bag(bag: Bag, settings: Settings) -> Contents:
    return _Reader(bag, settings).contents()


class _Reader:
    def __init__(self, bag: Bag, settings: Settings) -> None:
        self._bag = bag
        self._settings = settings
        self._store = SampleStore()
        self._frames = BagFrames(bag, self._store)
        self._transformers = Transformers(settings, self._frames.trees)
        self._enu = self._transformers.enu
        self._packets = self._store.new_series()

    def contents(self) -> Contents:
        bag, settings = self._bag, self._settings
        topics = chosen_topics(bag, self._frames, settings)
        parts = [part for topic in topics for part in self._parts_of(topic)]
        if problem := self._transformers.adjustments.problem():
            raise SourceError(problem)
        self._fill(
            {part.transformer.topic: part for part in parts if not part.transformer.child_frame}
        )
        if settings.frame or any(part.observations for part in parts):
            self._frames.read()
        facts = [("reading", ", ".join(topics))]
        if self._settle_origin([part for part in parts if part.transformer.enu]):
            facts.append(("origin", str(self._enu)))

        framed = [(part.transformer, frame) for part in parts for frame in part.frames]
        world = frame_name(settings.frame) or likely_world(p.top(frame) for p, frame in framed)
        if problem := unreachable(framed, world, ("--start-pose", "--origin")):
            if not self._frames.trees and not set(bag.topics.values()).isdisjoint(TF_TYPES):
                problem += ". To use the bag's TF on VehiclePoseArray, give --frame"
            raise SourceError(f"{bag.path}: {problem}")
        for warning in frame_warnings(framed, world, "--start-pose"):
            log.warning("%s", warning)
        if not (timelines := self._timelines(parts, world)):
            raise SourceError(f"{bag.path} holds no pose on {', '.join(topics) or 'any topic'}")
        return Contents(timelines, facts, partial(_packets, self._store, self._packets))

    def _parts_of(self, topic: str) -> Iterator[_Part]:
        kind = self._bag.topics[topic]
        if kind in TF_TYPES:
            for frame, vehicle in frame_vehicles(self._frames, topic, self._settings).items():
                transformer = self._transformers.of_frame(topic, frame, vehicle)
                yield _Part(
                    transformer, 0, partial(self._frame_observations, transformer), {frame: None}
                )
        else:
            adapter, series = ADAPTERS.get(kind), self._store.new_series()
            observations = partial(self._observations, series) if adapter else None
            yield _Part(self._transformers.of_topic(topic, adapter), series, observations)

    def _fill(self, parts: dict[str, _Part]) -> None:
        """Go through the bag once, and sort its messages by stamp."""
        bag = self._bag
        names = [*parts, *(name for name, kind in bag.topics.items() if kind == PACKET_TYPE)]
        topics = {name: BagTopic(bag, name) for name in names}
        for name, record_ns, data in with_progress(bag.messages(topics), "reading", "messages"):
            topic = topics[name]
            stamp_ns = topic.time_of(record_ns, data)
            if topic.type == PACKET_TYPE:
                one = topic.decode(data)
                packet = Packet(stamp_ns, one.sender, one.receiver, one.channel, bytes(one.payload))
                self._store.add(self._packets, stamp_ns, pickle.dumps(packet))
                continue
            part = parts[name]
            if topic.type == POSE_ARRAY_TYPE:
                frame = frame_name(read_frame(data))
                if frame not in part.frames and len(read_entry((stamp_ns, data), topic.counters)):
                    part.frames[frame] = None
            else:
                try:
                    observation = ADAPTERS[topic.type].read(topic.decode(data))
                except AttributeError as error:
                    raise SourceError(
                        f"{name} has another version of {topic.type}: {error}"
                    ) from None
                if observation.bodies:
                    part.frames[observation.frame] = None
                elif part.transformer.enu:
                    topic.counters.add("no_fix", "a message has no fix, and is skipped")
                    continue
                part.transformer.has_twist |= observation.has_twist
                data = pickle.dumps(observation)
            self._store.add(part.series, stamp_ns, data)

    def _observations(self, series: int) -> Iterator[tuple[int, Observation]]:
        return ((stamp_ns, pickle.loads(data)) for stamp_ns, data in self._store.entries(series))

    def _frame_observations(
        self, transformer: PoseTransformer
    ) -> Iterator[tuple[int, Observation]]:
        namespace, frame = tf_namespace(transformer.topic), transformer.child_frame
        mover = self._frames.trees[namespace].mover(frame) or frame
        stamps = self._frames.histories[namespace].stamps(mover)
        return zip(stamps, itertools.repeat(frame_itself(frame)))

    def _settle_origin(self, geodetic: list[_Part]) -> bool:
        if self._enu.given and not geodetic:
            raise SourceError("--origin is for latitudes and longitudes, and no topic read has any")
        fixes = (self._observations(part.series) for part in geodetic)
        for _, observation in heapq.merge(*fixes, key=lambda entry: entry[0]):
            self._enu.settle(*observation.bodies[0].position)
            if len(self._enu.origin) == 3:
                break
        return bool(self._enu.origin)

    def _timelines(self, parts: list[_Part], world: str) -> list[Timeline]:
        """Return the timelines in the order of their topics, in which shared ids are settled."""
        frame = published_frame(world)
        trajectories = Trajectories(Counters(str(self._bag.path)), frame, self._store)
        timelines: list[Timeline] = []
        owners: dict[str, str] = {}
        spans: list[Extent] = []
        for part in parts:
            transformer, name = part.transformer, part.transformer.counters.source
            if transformer.vehicle:
                if owners.setdefault(transformer.vehicle, name) != name:
                    raise SourceError(
                        f"{owners[transformer.vehicle]} and {name} both give the vehicle"
                        f" {transformer.vehicle!r}; choose one of them"
                    )
                known = len(trajectories.spans)
                trajectories.add(
                    transformer.vehicle, partial(_samples, part, world), transformer.adjustment
                )
                span = [
                    Extent(one.first_ns, one.last_ns, name, one.place)
                    for one in trajectories.spans[known:]
                ]
                timelines += [trajectories] if span and not known else []
            else:
                timeline = snapshot_timeline(
                    self._store, self._placed(part, world, frame), transformer.counters
                )
                span = []
                if timeline:
                    timelines.append(timeline)
                    place = first_place(timeline) if len(parts) > 1 else []
                    span.append(Extent(timeline.first_ns, timeline.last_ns, name, place))
            spans += span
            if not span and len(parts) > 1:
                log.warning("%s holds no pose", name)
        if len(spans) > 1:
            _check_one_clock(spans)
            warn_if_apart(spans, "Are they stamped by one clock?", "--start-pose moves one")
        return timelines

    def _placed(self, part: _Part, world: str, frame: str) -> int:
        """Return the series of a topic of lists, as VehiclePoseArray in the world frame."""
        transformer = part.transformer
        if part.observations:
            snapshots = map(transformer.adjustment.snapshot, completed(_rows(part, world), frame))
            return store_snapshots(snapshots, self._store)
        if not transformer.adjustment and part.frames.keys() <= {"", world}:
            return part.series
        entries = self._store.entries(part.series)
        placed = (
            transformer.snapshot(read_entry(entry, transformer.counters), world)
            for entry in entries
        )
        return store_snapshots((one for one in placed if one is not None), self._store)


def _rows(part: _Part, world: str) -> Iterator[tuple[int, list[Row]]]:
    for stamp_ns, observation in with_progress(
        part.observations() if part.observations else (), "placing", "poses"
    ):
        if (rows := part.transformer.rows(stamp_ns, observation, world)) is not None:
            yield stamp_ns, rows


def _samples(part: _Part, world: str) -> Iterator[Sample]:
    def finite() -> Iterator[Sample]:
        for stamp_ns, (row,) in _rows(part, world):
            if has_position(row.pose):
                yield stamp_ns, row
            else:
                part.transformer.counters.add(
                    "non_finite", "a position is not finite, and is skipped"
                )

    return last_of_each_stamp(finite())


def _check_one_clock(spans: list[Extent]) -> None:
    early, late = min(spans, key=lambda span: span.last_ns), max(spans)
    if late.first_ns - early.last_ns > _APART_NS:
        raise SourceError(
            f"{early.name} ends at {early.last_ns / 1e9:.3f} s and {late.name} starts at"
            f" {late.first_ns / 1e9:.3f} s, so they are stamped by different clocks; choose one"
            " kind with --topic"
        )


def _packets(store: SampleStore, series: int) -> Packets:
    return (pickle.loads(data) for _, data in store.entries(series))
