"""Reads a recording through, and gathers all that the page shows."""

from __future__ import annotations

from array import array
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..bags import Bag, bag_at
from ..core import EMPTY, Floats, SourceError, with_progress
from ..radio import packet_warnings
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

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before using the figures."""
        recording, found = self.recording, []
        if recording.early_end:
            found.append(f"This covers only a part of the run, because {recording.early_end}.")
        if recording.summary:
            found += packet_warnings(recording.summary["packets"])
        if count := len(self.delivery.ever_without_radio):
            found.append(
                f"{count:,} of the {self.distinct_ids:,} vehicles had no radio, and are left out of"
                " the delivery ratio."
            )
        return found


def read_report_data(path: Path) -> ReportData:
    folder = bag_at(path)
    bag = Bag(folder) if folder else None
    if bag is None or not is_recording(bag):
        what = "not a bag" if bag is None else "a bag with no recorded session"
        raise SourceError(f"{path} is no recording: it is {what}. {_REMEDY}")
    recording = Recording(bag)
    with recording.naming_damage():
        return _gather(recording, *_outline(recording, bag))


def _outline(recording: Recording, bag: Bag) -> tuple[int, Delivery]:
    """Return the number of steps, and a Delivery that knows which packets will be unsent."""
    steps, unsent, tells_radios = 0, dict[int, str](), False
    for _, _, data in bag.messages([STEPS]):
        entry = read_json(data)
        steps += 1
        unsent.update(entry["unsent"])
        tells_radios |= bool(entry.get("radios"))
    no_radio: set[str] = set()
    # An older client does not say who has no radio, but it refuses the packets of such a sender.
    if "no_radio" in unsent.values() and not tells_radios:
        sent = (one for step in recording.steps(receptions=False) for one in step.transmissions)
        outcomes = {(one.sender, unsent.get(one.packet_id)) for one in sent}
        no_radio = {
            name
            for name, reason in outcomes
            if reason == "no_radio" and (name, None) not in outcomes
        }
    return steps, Delivery(unsent, no_radio)


def _gather(recording: Recording, steps: int, delivery: Delivery) -> ReportData:
    map_frames, series = MapFrames(steps), array("d")
    ids, frame_ids, last, fingerprint = set[bytes](), set[str](), EMPTY, ""
    for step in with_progress(recording.steps(), "reading", "steps"):
        map_frames.add(step)
        delivery.add(step)
        snapshot = step.given.snapshot or EMPTY
        if not np.array_equal(snapshot.ids, last.ids):
            ids.update(snapshot.ids.tolist())
        frame_ids.add(snapshot.frame_id)
        last, fingerprint = snapshot, step.fingerprint
        delays = (
            np.nan if ns is None else ns / 1e6 for ns in (step.given.age_ns, step.given.lag_ns)
        )
        series.extend((step.time_ns / 1e9, len(snapshot), *delays))

    # The summary also knows of the receptions that came after the last step.
    latency = recording.summary["packets"]["radio_latency"] if recording.summary else None
    delivery.finish(round(latency["max"] * 1e9) if latency else 0)
    times, vehicles, ages, lags = np.array(series).reshape(-1, 4).T
    named = sorted(frame_ids - {""})
    return ReportData(
        recording, fingerprint, named, len(ids), times, vehicles, ages, lags, map_frames, delivery
    )
