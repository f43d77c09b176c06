"""Reads a recording through, and gathers all that the page shows."""

from __future__ import annotations

from array import array
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..bags import Bag, bag_at
from ..core import EMPTY, Floats, SourceError, with_progress
from ..recording import STEPS, Recording, is_recording, read_json
from ._delivery import Delivery
from ._frames import MapFrames

_REMEDY = "Make one with `ers-bridge replay --record NAME`, or with the node's `record` parameter"


@dataclass(frozen=True)
class ReportData:
    recording: Recording
    fingerprint: str
    frame_ids: list[str]
    distinct_ids: int
    # One value for each step, NaN where it has none.
    times_s: Floats
    vehicles: Floats
    ages_ms: Floats
    lags_ms: Floats
    map_frames: MapFrames
    delivery: Delivery


def read_report_data(path: Path) -> ReportData:
    folder = bag_at(path)
    bag = Bag(folder) if folder else None
    if bag is None or not is_recording(bag):
        what = "not a bag" if bag is None else "a bag with no recorded session"
        raise SourceError(f"{path} is no recording: it is {what}. {_REMEDY}")
    recording = Recording(bag)
    with recording.naming_damage():
        return _gather(recording, *_outline(bag))


def _outline(bag: Bag) -> tuple[int, set[int]]:
    """Return the number of steps, and the unsent packets, which may be reported at any time."""
    steps, unsent = 0, set[int]()
    for _, _, data in bag.messages([STEPS]):
        steps += 1
        unsent.update(number for number, _ in read_json(data)["unsent"])
    return steps, unsent


def _gather(recording: Recording, steps: int, unsent: set[int]) -> ReportData:
    map_frames, delivery, series = MapFrames(steps), Delivery(unsent), array("d")
    ids, frame_ids, last, fingerprint = set[bytes](), set[str](), EMPTY, ""
    for step in with_progress(recording.steps(), "reading", "steps"):
        map_frames.add(step)
        delivery.add(step)
        snapshot = step.tick.snapshot or EMPTY
        if not np.array_equal(snapshot.ids, last.ids):
            ids.update(snapshot.ids.tolist())
        frame_ids.add(snapshot.frame_id)
        last, fingerprint = snapshot, step.fingerprint
        delays = (np.nan if ns is None else ns / 1e6 for ns in (step.tick.age_ns, step.tick.lag_ns))
        series.extend((step.time_ns / 1e9, len(snapshot), *delays))

    # The summary also knows of the receptions that came after the last step.
    latency = recording.summary["packets"]["radio_latency"] if recording.summary else None
    delivery.finish(round(latency["max"] * 1e9) if latency else 0)
    times, vehicles, ages, lags = np.array(series).reshape(-1, 4).T
    named = sorted(frame_ids - {""})
    return ReportData(
        recording, fingerprint, named, len(ids), times, vehicles, ages, lags, map_frames, delivery
    )
