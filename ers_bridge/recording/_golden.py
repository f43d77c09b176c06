"""The lines of a golden file, and how two of them differ. See docs/guides/recording.md."""

from __future__ import annotations

import base64
import hashlib
import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import Pose, dump_json
from ..engine import EventRecord, Observer, Run, Step, own_events, packet_facts
from ..radio import Reception, Transmission
from ..vehicles import Record

FORMAT = "ers_bridge.golden"
VERSION = 3

# The fingerprint tells whether a step differs. A short digest is enough to find the vehicle.
_DIGEST_BYTES = 3
_DIGEST_LETTERS = 4

Line = dict[str, Any]


def head(run: Run) -> Line:
    return {
        "format": FORMAT,
        "version": VERSION,
        "seed": run.seed,
        "timestep": run.settings.timestep,
        "behaviours": run.settings.behaviours,
    }


class Digests(Observer):
    """After each step, `line` stands for it."""

    def __init__(self, run: Run) -> None:
        self._run = run
        # For each vehicle, checksums of its events, packets and records since the last step.
        self._actions: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        self._poses: dict[str, bytes] = {}
        self.line: Line = {}

    def on_events(self, events: list[EventRecord]) -> None:
        for event in own_events(events):
            self._note(event[3] or event[1], 0, event)

    def on_packets(self, sent: Sequence[Transmission], heard: Sequence[Reception]) -> None:
        for packet in sent:
            self._note(packet.sender, 1, (packet_facts(packet), packet.identity))

    def on_records(self, records: list[Record]) -> None:
        for record in records:
            self._note(record[1], 2, record)

    def on_step(self, step: Step) -> None:
        rows = map(bytes, np.ascontiguousarray(step.snapshot.poses, "<f8"))
        self._poses = dict(sorted(zip(map(bytes.decode, step.snapshot.ids), rows, strict=True)))
        self.line = {
            "time_ns": step.time_ns,
            "fingerprint": self._run.fingerprint,
            "despawned": sorted(step.despawned),
            "spawned": {vehicle.id: [vehicle.type, *vehicle.size] for vehicle in step.spawned},
            "poses": _digests(list(self._poses.values())),
        }
        if self._actions:
            self.line["events"] = _digests([dump_json(self._actions[n]) for n in self._poses])
        self._actions.clear()

    def difference(self, golden: Line, version: int) -> str | None:
        """Return how the step differs from a golden line, given that all before it agreed."""
        line = self.line
        if golden["time_ns"] != line["time_ns"]:
            return f"the golden file's step is at {golden['time_ns'] / 1e9} s"
        for key, verb in (("despawned", "leaves"), ("spawned", "joins")):
            for name in sorted(set(line[key]) ^ set(golden[key])):
                if name in line[key]:
                    return f"vehicle {name!r} {verb}, but not in the golden file"
                return f"vehicle {name!r} {verb} in the golden file, but not here"
        for name, details in line["spawned"].items():
            if details != (expected := golden["spawned"][name]):
                return f"vehicle {name!r} has the type and size {details}, not {expected}"
        if (other := self._first_other(line["poses"], golden["poses"])) is not None:
            pose = Pose(*np.frombuffer(self._poses[other], "<f8").tolist())
            return f"vehicle {other!r} has another pose; here it is {pose}"
        idle = _digests([b"[0,0,0]"]) * len(self._poses)
        other = self._first_other(line.get("events", idle), golden.get("events", idle))
        if other is not None and version == VERSION:
            return f"vehicle {other!r} has other events or packets, or records other values"
        if line["fingerprint"] != golden["fingerprint"]:
            return (
                "the order of vehicles or events differs, or who received a packet, or the events"
                " or packets of a vehicle that cannot be named"
            )
        return None

    def _note(self, vehicle_id: str, kind: int, action: object) -> None:
        checksums = self._actions[vehicle_id]
        checksums[kind] = zlib.crc32(ascii(action).encode(), checksums[kind])

    def _first_other(self, ours: str, theirs: str) -> str | None:
        for number, name in enumerate(self._poses if ours != theirs else ()):
            place = slice(number * _DIGEST_LETTERS, (number + 1) * _DIGEST_LETTERS)
            if ours[place] != theirs[place]:
                return name
        return None


def _digests(values: list[bytes]) -> str:
    digests = [hashlib.blake2b(value, digest_size=_DIGEST_BYTES).digest() for value in values]
    return base64.b64encode(b"".join(digests)).decode()
