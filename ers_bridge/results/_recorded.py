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
from ..metrics import Context, Measure, Measurements, Records
from ..radio import KEEP_NS, Timing, packet_warnings
from ..recording import (
    RECEPTIONS,
    RECORDS,
    TRAFFIC,
    RecordedStep,
    RecordedTraffic,
    Recording,
    SteppedTraffic,
    is_recording,
)
from ..report import Page, charts_of, recorded_section, write_page
from ..scenario import Document, ScenarioError, check, checked_measure, plain, set_key
from ._map import Map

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
        timing = recording.timing or Timing(0, 0, 2 * KEEP_NS, tells_losses=False, is_exact=False)
        context = Context(self.measure, timing, recording.site, recording.notes.get("servers"))
        duration_ns = recording.end_ns if recording.timing else recording.duration_ns
        self._map, self._records = Map(context), Records(context, duration_ns)
        measurements = Measurements(context, self._map, self._records)
        self.stepped = None if recording.timing else SteppedTraffic(recording)
        self._frames: set[str] = set()
        entries = recording.read(RECORDS, RECEPTIONS if self.stepped else TRAFFIC)
        with recording.naming_damage():
            for entry in with_progress(entries, "reading", "entries"):
                if isinstance(entry, RecordedStep):
                    self._add_step(entry, measurements)
                elif isinstance(entry, RecordedTraffic):
                    measurements.on_packets(entry.transmissions, ())
                    measurements.on_traffic(entry.traffic)
                else:
                    measurements.on_records(entry)
            measurements.close()
        if self.stepped:
            self.stepped.finish()
        elif recording.summary and not recording.early_end:
            self.fingerprint = recording.summary["fingerprint"]
        self.tables, self.figures = measurements.tables(), measurements.headline()

    def _add_step(self, step: RecordedStep, measurements: Measurements) -> None:
        traffic = self.stepped.until(step) if self.stepped else None
        if traffic and self.recording.packets:
            measurements.on_traffic(traffic)
        if self.stepped:
            measurements.on_packets(step.transmissions, ())
        snapshot = step.given.snapshot or EMPTY
        measurements.add_step(step.time_ns, step.given, snapshot)
        self._frames.add(snapshot.frame_id)
        self.fingerprint = step.fingerprint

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
            ("Ended", recording.ending.message),
            ("Steps", f"{len(times):,}"),
            ("Timestep", f"{recording.timestep:.12g} s"),
            ("Seed", str(recording.seed)),
            ("Most vehicles at once", f"{summary['most_vehicles_at_once']:,}"),
            ("Frame", ", ".join(sorted(self._frames - {""})) or "not named"),
            ("Behaviours", ", ".join(recording.behaviours) or "none"),
        ]
        sections = recorded_section(self.figures["metrics"])
        if fates := self._fates():
            sections["fates"] = "What is counted", fates
        charts = list(charts_of(tables, self._records.over_time()))
        radio = "a radio, whose settings it does not hold" if recording.packets else "no radio"
        return Page(
            f"A recorded run of {summary['vehicles']:,} vehicles",
            f"The recording {recording.path.resolve().name}, with {radio}.",
            *(summary, charts, settings, self._map.frames.data(), sections),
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
    """Start from the run's own keys. With none, bins are finer where vehicles stay close."""
    document: Document = {}
    for key, value in changes.items():
        if not key.startswith("measure."):
            raise ScenarioError(
                f"a recording cannot be run again with {key}; set keys of `measure`"
            )
        set_key(document, key, value)
    check(document := plain(document))
    keys = recording.notes.get("measure", {}) | document.get("measure", {})
    if not {"bin_m", "max_m"} & keys.keys():
        widest = 0.0
        with closing(recording.steps()) as steps:
            for step in steps:
                if step.given.snapshot:
                    widest = max(
                        widest, math.hypot(*np.ptp(step.given.snapshot.poses[:, :3], axis=0))
                    )
                if widest > _WIDTHS_M[-2] * _BINS:
                    break
        width = next((metres for metres in _WIDTHS_M if metres * _BINS >= widest), _WIDTHS_M[-1])
        keys |= {"bin_m": width, "max_m": width * _BINS}
    return checked_measure(keys)
