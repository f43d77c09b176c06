"""Reads the vehicles and packets of a bag into timelines."""

from __future__ import annotations

import heapq
import itertools
import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ...bags import PACKET_TYPE, Bag
from ...core import (
    POSE_ARRAY_TYPE,
    Counters,
    Settings,
    SourceError,
    log,
    read_frame,
    with_progress,
    write_poses,
)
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
    is_on_earth,
    is_usable_fix,
    likely_world,
    published_frame,
    tf_namespace,
    unreachable,
    zero_is_a_place,
)
from ..timeline import (
    Contents,
    Extent,
    Packets,
    Samples,
    SampleStore,
    Timeline,
    Tracks,
    Trajectories,
    adjusting,
    first_place,
    listed_timeline,
    read_entry,
    snapshot_timeline,
    warn_if_apart,
)
from ._bag_choice import chosen_topics, frame_vehicles
from ._bag_clocks import Clocks
from ._bag_topics import BagFrames, bag_topics

Listed = tuple[int, list[Row]]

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
    clocks = Clocks(str(bag.path), settings)
    reader = _Reader(bag, settings, clocks)
    if clocks.settle():
        reader = _Reader(bag, settings, clocks)
    return reader.contents()


class _Reader:
    def __init__(self, bag: Bag, settings: Settings, clocks: Clocks) -> None:
        self._bag, self._settings, self._clocks = bag, settings, clocks
        self._store = SampleStore()
        self._frames = BagFrames(bag, self._store, clocks, settings.min_jump)
        self._transformers = Transformers(settings, self._frames.trees)
        self._enu = self._transformers.enu
        self._farthest_fix = 0.0
        self._packets = self._store.new_series()
        self._topics = chosen_topics(bag, self._frames, settings)
        self._parts = parts = [part for topic in self._topics for part in self._parts_of(topic)]
        if problem := self._transformers.adjustments.problem():
            raise SourceError(problem)
        self._fill(
            {part.transformer.topic: part for part in parts if not part.transformer.child_frame}
        )
        if settings.frame or any(part.observations for part in parts):
            self._frames.read()

    def contents(self) -> Contents:
        bag, settings, topics, parts = self._bag, self._settings, self._topics, self._parts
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
        counters = [self._clocks.counters, *(part.transformer.counters for part in parts)]
        if not (timelines := self._timelines(parts, world)):
            causes = "".join(f"; {one.first}" for own in counters for one in own.findings())
            raise SourceError(
                f"{bag.path} holds no pose on {', '.join(topics) or 'any topic'}{causes:.400}"
            )
        return Contents(timelines, facts, partial(_packets, self._store, self._packets), counters)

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
        topics = bag_topics(bag, names, self._clocks)
        for name, record_ns, data in with_progress(bag.messages(topics), "reading", "messages"):
            topic = topics[name]
            if (stamp_ns := topic.time_of(record_ns, data)) is None:
                continue
            if topic.type == PACKET_TYPE:
                one = topic.decode(data)
                packet = Packet(stamp_ns, one.sender, one.receiver, one.channel, bytes(one.payload))
                self._store.add(self._packets, stamp_ns, pickle.dumps(packet))
                continue
            part = parts[name]
            if topic.type == POSE_ARRAY_TYPE:
                frame = frame_name(read_frame(data))
                quiet = Counters(name, warns=False)
                if frame not in part.frames and len(read_entry((stamp_ns, data), quiet)):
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
                for fix in observation.bodies if part.transformer.enu else ():
                    if is_on_earth(*fix.position[:2]):
                        self._farthest_fix = max(self._farthest_fix, *map(abs, fix.position[:2]))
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
        has_zero = zero_is_a_place(self._enu, self._farthest_fix)
        for part in geodetic:
            entries, part.series = self._observations(part.series), self._store.new_series()
            part.observations = partial(self._observations, part.series)
            for stamp_ns, observation in entries:
                if is_usable_fix(
                    observation, self._enu, has_zero, part.transformer.counters, stamp_ns
                ):
                    self._store.add(part.series, stamp_ns, pickle.dumps(observation))
        fixes = (self._observations(part.series) for part in geodetic)
        for _, observation in heapq.merge(*fixes, key=lambda entry: entry[0]):
            self._enu.settle(*observation.bodies[0].position)
            if len(self._enu.origin) == 3:
                break
        return bool(self._enu.origin)

    def _timelines(self, parts: list[_Part], world: str) -> list[Timeline]:
        """Return the timelines in the order of their topics, in which shared ids are settled."""
        singles = [part for part in parts if part.transformer.vehicle]
        trajectories, stays = self._trajectories(singles, world)
        timelines: list[Timeline] = []
        spans: list[Extent] = []
        for part in parts:
            name = part.transformer.counters.source
            if trajectories and (stay := stays.get(part.transformer.vehicle)):
                spans.append(Extent(stay[0], stay[1], name, stay[2]))
                timelines += [] if trajectories in timelines else [trajectories]
            elif not part.transformer.vehicle and (timeline := self._lists(part, world)):
                timelines.append(timeline)
                place = first_place(timeline) if len(parts) > 1 else []
                spans.append(Extent(timeline.first_ns, timeline.last_ns, name, place))
            elif len(parts) > 1:
                log.warning("%s holds no pose", name)
        if len(spans) > 1:
            _check_one_clock(spans)
            warn_if_apart(spans, "Are they stamped by one clock?", "--start-pose moves one")
        return timelines

    def _trajectories(
        self, parts: list[_Part], world: str
    ) -> tuple[Trajectories | None, dict[str, tuple[int, int, list[float]]]]:
        """Return the sources of one vehicle each as one timeline, and each vehicle's extent."""
        samples = Samples()
        owners: dict[str, _Part] = {}
        for part in with_progress(parts, "placing", "vehicles"):
            vehicle, counters = part.transformer.vehicle, part.transformer.counters
            if owners.setdefault(vehicle, part) is not part:
                raise SourceError(
                    f"{owners[vehicle].transformer.counters.source} and {counters.source} both give"
                    f" the vehicle {vehicle!r}; choose one of them"
                )
            for stamp_ns, rows in _last_of_each_stamp(_with_positions(part, world)):
                samples.add_rows(stamp_ns, rows)
        tracks = Tracks(samples, samples.blocks(), Counters(str(self._bag.path)), self._settings)
        if tracks.is_empty:
            return None, {}
        adjust = adjusting([owners[vehicle].transformer.adjustment for vehicle in tracks.ids])
        timeline = Trajectories(tracks, published_frame(world), adjust, np.arange(len(tracks.ids)))
        return timeline, {tracks.ids[number]: stay for number, stay in timeline.stays().items()}

    def _lists(self, part: _Part, world: str) -> Timeline | None:
        transformer, series = part.transformer, part.series
        counters = transformer.counters
        if part.observations:
            samples, times = Samples(), []
            for stamp_ns, rows in _last_of_each_stamp(_rows(part, world)):
                samples.add_rows(stamp_ns, rows)
                times.append(stamp_ns)
            stamps = np.array(times, np.int64)
            tracks = Tracks(samples, samples.blocks(), counters, self._settings, list_stamps=stamps)
            return listed_timeline(tracks, stamps, published_frame(world), transformer.adjustment)
        if transformer.adjustment or not part.frames.keys() <= {"", world}:
            series = self._store.new_series()
            for entry in self._store.entries(part.series):
                if (placed := transformer.snapshot(read_entry(entry, counters), world)) is not None:
                    self._store.add(series, entry[0], write_poses(placed))
        return snapshot_timeline(self._store, series, counters, self._settings)


def _rows(part: _Part, world: str) -> Iterator[Listed]:
    for stamp_ns, observation in part.observations() if part.observations else ():
        if (rows := part.transformer.rows(stamp_ns, observation, world)) is not None:
            yield stamp_ns, rows


def _with_positions(part: _Part, world: str) -> Iterator[Listed]:
    for stamp_ns, rows in _rows(part, world):
        if has_position(rows[0].pose):
            yield stamp_ns, rows
        else:
            part.transformer.counters.add("non_finite", "a position is not finite, and is skipped")


def _last_of_each_stamp(lists: Iterator[Listed]) -> Iterator[Listed]:
    for _, same in itertools.groupby(lists, key=lambda one: one[0]):
        *_, last = same
        yield last


def _check_one_clock(spans: list[Extent]) -> None:
    early, late = min(spans, key=lambda span: span.last_ns), max(spans)
    if late.first_ns - early.last_ns > _APART_NS:
        raise SourceError(
            f"{early.name} ends at {early.last_ns / 1e9:.3f} s and {late.name} starts at"
            f" {late.first_ns / 1e9:.3f} s, so they are stamped by different clocks; choose one"
            " kind with --topic, or give --times record"
        )


def _packets(store: SampleStore, series: int) -> Packets:
    return (pickle.loads(data) for _, data in store.entries(series))
