"""Places a bag's topics and TF frames in the world, as timelines."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ....core import Counters, Settings, SourceError, log, with_progress, write_poses
from ...poses import Observation, PoseTransformer, Row, frame_itself, has_position, published_frame
from ...timeline import (
    Extent,
    Samples,
    Series,
    Timeline,
    Tracks,
    Trajectories,
    first_place,
    last_of_each_stamp,
    listed_timeline,
    read_entry,
    snapshot_timeline,
    warn_if_apart,
)
from ._stamps import BagFrames

_APART_NS = 86_400_000_000_000


@dataclass
class Part:
    """A topic or a TF frame, before it is placed in the world."""

    transformer: PoseTransformer
    series: Series  # of pickled observations, or of VehiclePoseArray as recorded
    frames: dict[str, None] = field(default_factory=dict)  # in order of appearance
    is_pose_array: bool = False
    tf: BagFrames | None = None  # for a TF frame, whose series is empty

    @property
    def topic(self) -> str:
        return self.transformer.topic

    def observations(self) -> Iterator[tuple[int, Observation]]:
        if self.tf is None:
            return ((stamp_ns, pickle.loads(data)) for stamp_ns, data in self.series.entries())
        observation = frame_itself(frame := self.transformer.child_frame)
        return ((stamp_ns, observation) for stamp_ns in self.tf.stamps(self.topic, frame))

    def rows(self, world: str) -> Iterator[tuple[int, list[Row]]]:
        transformer = self.transformer
        for stamp_ns, observation in self.observations():
            if (rows := transformer.rows(stamp_ns, observation, world)) is None:
                continue
            if transformer.vehicle and not has_position(rows[0].pose):
                transformer.counters.add("non_finite", "a position is not finite, and is skipped")
            else:
                yield stamp_ns, rows


def timelines_of(
    parts: list[Part], world: str, counters: Counters, settings: Settings
) -> list[Timeline]:
    """Return the timelines in the order of their topics, in which shared ids are settled."""
    singles = [part for part in parts if part.transformer.vehicle]
    trajectories = _trajectories(singles, world, counters, settings)
    extents = trajectories.extents() if trajectories else {}
    timelines: list[Timeline] = []
    spans: list[Extent] = []
    for part in parts:
        vehicle, name = part.transformer.vehicle, part.transformer.name
        if trajectories and vehicle in extents:
            spans.append(extents[vehicle]._replace(name=name))
            if trajectories not in timelines:
                timelines.append(trajectories)
        elif not vehicle and (timeline := _lists(part, world, settings)):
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
    parts: list[Part], world: str, counters: Counters, settings: Settings
) -> Trajectories | None:
    """Return the sources of one vehicle each as one timeline."""
    samples = Samples()
    owners: dict[str, PoseTransformer] = {}
    for part in with_progress(parts, "placing", "vehicles"):
        own = part.transformer
        if (owner := owners.setdefault(own.vehicle, own)) is not own:
            text = f"{owner.name} and {own.name} both give the vehicle {own.vehicle!r}"
            raise SourceError(f"{text}; choose one of them")
        for stamp_ns, rows in last_of_each_stamp(part.rows(world)):
            samples.add_rows(stamp_ns, rows)
    tracks = Tracks(samples, counters, settings)
    adjustments = [owners[vehicle].adjustment for vehicle in tracks.ids]
    return None if tracks.is_empty else Trajectories(tracks, published_frame(world), adjustments)


def _lists(part: Part, world: str, settings: Settings) -> Timeline | None:
    transformer, series, counters = part.transformer, part.series, part.transformer.counters
    if not part.is_pose_array:
        samples, times = Samples(), []
        for stamp_ns, rows in last_of_each_stamp(part.rows(world)):
            samples.add_rows(stamp_ns, rows)
            times.append(stamp_ns)
        stamps = np.array(times, np.int64)
        tracks = Tracks(samples, counters, settings, list_stamps=stamps)
        return listed_timeline(tracks, stamps, published_frame(world), transformer.adjustment)
    if transformer.adjustment or not part.frames.keys() <= {"", world}:
        series = series.store.new_series()
        for entry in part.series.entries():
            if (placed := transformer.snapshot(read_entry(entry, counters), world)) is not None:
                series.add(entry[0], write_poses(placed))
    return snapshot_timeline(series, counters, settings)


def _check_one_clock(spans: list[Extent]) -> None:
    early, late = min(spans, key=lambda span: span.last_ns), max(spans)
    if late.first_ns - early.last_ns > _APART_NS:
        raise SourceError(
            f"{early.name} ends at {early.last_ns / 1e9:.3f} s and {late.name} starts at"
            f" {late.first_ns / 1e9:.3f} s, so they are stamped by different clocks; choose one"
            " kind with --topic, or give --times record"
        )
