"""The report of a recording."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from ..bags import Bag, bag_at
from ..core import EMPTY, SourceError, log, with_progress
from ..ers import seconds
from ..radio import KEEP_NS, Timing, packet_warnings
from ..recording import STEPS, Recording, is_recording, read_json
from ..report import Page, charts_of, write_page
from ._document import Document, ScenarioError, check, plain, set_key
from ._keys import Measure
from ._measurements import Measurements
from ._scenario import checked_measure
from ._stepped_traffic import SteppedTraffic

_REMEDY = "Make one with `ers-bridge replay --record NAME`, or with the node's `record` parameter"
_WIDTHS_M = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 25)
_BINS = 40
_FATES = {
    "counted": "In the delivery ratio",
    "unsent": "Reported unsent",
    "under_way": "Possibly under way at the end",
    "no_pose": "Sender or receiver with no pose",
    "no_radio": "Sent to a vehicle with no radio",
    "overheard": "Heard by one it was not meant for",
    "repeated": "Heard again by the same receiver",
}


def report_recording(path: Path, output: Path, changes: Mapping[str, Any]) -> None:
    """`changes` may set the keys under `measure`."""
    write_page(output, lambda: MeasuredRecording(path, changes).page())


class MeasuredRecording:
    def __init__(self, path: Path, changes: Mapping[str, Any] | None = None) -> None:
        folder = bag_at(path)
        bag = Bag(folder) if folder else None
        if bag is None or not is_recording(bag):
            what = "not a bag" if bag is None else "a bag with no recorded session"
            raise SourceError(f"{path} is no recording: it is {what}. {_REMEDY}")
        self.recording = recording = Recording(bag)
        self.measure = _measure(recording, changes or {})
        self.found = Measurements(
            self.measure, recording.timing or Timing(0, 0, 2 * KEEP_NS, False)
        )
        self.stepped = None if recording.timing else _stepped(recording, bag)
        self._frames: set[str] = set()
        steps = recording.steps(receptions=bool(self.stepped), traffic=not self.stepped)
        with recording.naming_damage():
            for step in with_progress(steps, "reading", "steps"):
                traffic = self.stepped.until(step) if self.stepped else step.traffic
                if traffic and recording.packets:
                    self.found.add_traffic(traffic)
                snapshot = step.given.snapshot or EMPTY
                self.found.add_step(step.time_ns, snapshot, step.given)
                self._frames.add(snapshot.frame_id)
                self.fingerprint = step.fingerprint
            if self.stepped:
                self.stepped.finish()
            elif traffic := recording.last_traffic():
                self.found.add_traffic(traffic)
                self.fingerprint = (recording.summary or {})["fingerprint"]
        self.tables, self.figures = self.found.tables(), self.found.headline()

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before using the figures."""
        recording, found = self.recording, []
        if recording.early_end:
            found.append(f"This covers only a part of the run, because {recording.early_end}.")
        if recording.summary:
            found += packet_warnings(recording.summary["packets"])
        if self.stepped and (count := len(self.stepped.ever_without_radio)):
            found.append(
                f"{count:,} of the {self.figures['vehicles']:,} vehicles had no radio, and are left"
                " out of the delivery ratio."
            )
        return found

    def page(self) -> Page:
        recording, tables, times = self.recording, self.tables, self.tables["steps"]["time_s"]
        for warning in self.warnings:
            log.warning("%s", warning)
        summary = self.figures | {
            "fingerprint": self.fingerprint,
            "packets": recording.summary["packets"] if recording.summary else {"offered": 0},
            "duration_s": times[-1] - times[0],
            "max_m": self.measure.max_m,
            "warnings": self.warnings,
        }
        settings = [
            ("Simulated time", f"{times[0]:.12g} to {times[-1]:.12g} s"),
            ("Ended", recording.ending.message if recording.ending else "not recorded"),
            ("Steps", f"{len(times):,}"),
            ("Timestep", f"{recording.timestep:.12g} s"),
            ("Seed", str(recording.seed)),
            ("Most vehicles at once", f"{summary['most_vehicles_at_once']:,}"),
            ("Frame", ", ".join(sorted(self._frames - {""})) or "not named"),
            ("Behaviours", ", ".join(recording.behaviours) or "none"),
        ]
        if not self.stepped:
            tables = {name: table for name, table in tables.items() if name != "sending_delay"}
        radio = "a radio, whose settings it does not hold" if recording.packets else "no radio"
        return Page(
            f"A recorded run of {summary['vehicles']:,} vehicles",
            f"The recording {recording.path.resolve().name}, with {radio}.",
            *(summary, list(charts_of(tables, {})), settings, self.found.map.data()),
            {"fates": ("What is counted", fates)} if (fates := self._fates()) else {},
        )

    def _fates(self) -> list[tuple[str, str]]:
        if not (self.stepped and self.stepped.packets.total()):
            return []
        packets, receptions = self.stepped.packets, self.stepped.receptions.copy()
        if summary := self.recording.summary:
            # Add the receptions that came after the last step, which only the summary counts.
            receptions["under_way"] += summary["packets"]["delivered"] - receptions.total()
        return [
            (label, f"{packets[key]:,} packets, {receptions[key]:,} receptions")
            for key, label in _FATES.items()
            if key == "counted" or packets[key] or receptions[key]
        ]


def _measure(recording: Recording, changes: Mapping[str, Any]) -> Measure:
    """Unless they are set, the bins are finer where all vehicles stay close together."""
    document: Document = {}
    for key, value in changes.items():
        if not key.startswith("measure."):
            raise ScenarioError(
                f"a recording cannot be run again with {key}; set keys of `measure`"
            )
        set_key(document, key, value)
    check(document := plain(document))
    keys = document.get("measure", {})
    if not {"bin_m", "max_m"} & keys.keys():
        widest = 0.0
        with closing(recording.steps(receptions=False)) as steps:
            for step in steps:
                if step.given.snapshot:
                    widest = max(
                        widest, math.hypot(*np.ptp(step.given.snapshot.poses[:, :3], axis=0))
                    )
                if widest > _WIDTHS_M[-2] * _BINS:
                    break
        width = next((one for one in _WIDTHS_M if one * _BINS >= widest), _WIDTHS_M[-1])
        keys |= {"bin_m": width, "max_m": width * _BINS}
    return checked_measure(keys)


def _stepped(recording: Recording, bag: Bag) -> SteppedTraffic:
    """Look ahead for the packets that will be unsent, and for the longest latency."""
    unsent, tells_radios = dict[int, str](), False
    with recording.naming_damage():
        for _, _, data in bag.messages([STEPS]):
            entry = read_json(data)
            unsent.update(entry["unsent"])
            tells_radios |= bool(entry.get("radios"))
        if recording.summary:
            longest_ns = seconds(
                (recording.summary["packets"]["radio_latency"] or {"max": 0})["max"]
            )
        else:
            heard = (one for step in recording.steps() for one in step.receptions)
            longest_ns = max((one.arrived_ns - one.air_ns for one in heard), default=0)
    no_radio: set[str] = set()
    # An older client does not say who has no radio, but it refuses the packets of such a sender.
    if "no_radio" in unsent.values() and not tells_radios:
        sent = (one for step in recording.steps(receptions=False) for one in step.transmissions)
        outcomes = {(one.sender, unsent.get(one.packet_id)) for one in sent}
        refused = {name for name, reason in outcomes if reason == "no_radio"}
        no_radio = {name for name in refused if (name, None) not in outcomes}
    return SteppedTraffic(unsent, no_radio, recording.duration_ns - longest_ns)
