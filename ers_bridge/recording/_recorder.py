"""Records a session as an ordinary bag. docs/recording.md describes the format."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ..bags import BagWriter, typestore
from ..core import Snapshot, claim, dump_json, log, write_poses, writing
from ..its import Service
from ..radio import Reception, Traffic, Transmission
from ..vehicles import ExactRun, Observer, Run, Step
from . import _recording as layout
from ._traffic import pack_traffic


class Recorder(Observer):
    def __init__(self, path: str | Path, run: Run) -> None:
        self._run = run
        self._snapshot: Snapshot | None = None
        self._record_ns = -1
        self._stamp_ns = 0
        self._is_exact = isinstance(run, ExactRun)
        with writing("recording", path):
            self._bag = claim(path, run.label, BagWriter)
        log.info("%s: recording to %s", run.name, self._bag.path)
        about: dict[str, Any] = {
            "format": layout.FORMAT,
            "version": layout.VERSION,
            "seed": run.seed,
            "timestep": run.settings.timestep,
            "behaviours": run.settings.behaviours,
            "packets": run.packets,
        }
        if isinstance(run, ExactRun):
            fleet = run.world.fleet
            about["exact"] = {
                "timing": run.timing._asdict(),
                "end_ns": run.end_ns,
                "equipped": fleet.equipped,
                "always_equipped": fleet.always_equipped,
                "fixed": sorted(fleet.fixed),
                "base_stations": sorted(fleet.base_stations),
                # The keywords are YAML, which keeps what JSON cannot, such as integers as keys.
                "roles": [
                    {
                        "with": yaml.safe_dump(dict(one.arguments), sort_keys=False),
                        "types": one.types,
                        "ids": one.ids,
                    }
                    for one in fleet.roles
                ],
            }
        if any(issubclass(kind, Service) for kind in run.world.behaviours):
            about["site"] = run.world.fleet.site
        with writing("recording", self._bag.path):
            self._write_json(layout.SESSION, about)

    def on_traffic(self, traffic: Traffic) -> None:
        layout_field = typestore().types["std_msgs/msg/MultiArrayLayout"]([], 0)
        data = np.frombuffer(pack_traffic(traffic), np.uint8)
        with writing("recording", self._bag.path):
            self._write_fields(layout.TRAFFIC, {"layout": layout_field, "data": data})

    def on_step(self, step: Step) -> None:
        given = step.given
        self._record_ns = max(self._record_ns, step.time_ns - 1)
        if given.snapshot is not None:
            self._stamp_ns = given.snapshot.stamp_ns + (given.age_ns or 0)
        with writing("recording", self._bag.path):
            self._write_receptions(step.receptions)
            # Skip steps past a replay's end, unless one brings the last snapshot for the first
            # time.
            if given.finished and step.snapshot is self._snapshot and not self._is_exact:
                return
            if given.snapshot is not None and step.snapshot is not self._snapshot:
                self._snapshot = step.snapshot
                self._write(layout.POSES, write_poses(step.snapshot))
            for transmission in step.transmissions:
                self._write_packet(layout.TRANSMISSIONS, transmission)
            # Write this entry last: a reader that finds it knows that the whole step is in the bag.
            entry = {
                "time_ns": step.time_ns,
                "has_snapshot": given.snapshot is not None,
                "age_ns": given.age_ns,
                "lag_ns": given.lag_ns,
                "afresh": given.afresh,
                "restarted": [name.decode() for name in given.restarted],
                "finished": given.finished,
                "radios": step.report.radios,
                "unsent": list(step.report.unsent),
                "tick_ns": self._run.radio.ticks.tick_ns,
                "fingerprint": self._run.fingerprint,
            }
            if self._is_exact:
                entry["sent_between"] = step.sent_between
            self._write_json(layout.STEPS, entry)

    def close(self, receptions: Sequence[Reception]) -> None:
        assert self._run.ending is not None
        with writing("recording", self._bag.path), self._bag:
            self._write_receptions(receptions)
            for transmission in self._run.transmissions if isinstance(self._run, ExactRun) else ():
                self._write_packet(layout.TRANSMISSIONS, transmission)
            self._write_json(
                layout.SUMMARY, self._run.summary() | {"ending": self._run.ending._asdict()}
            )

    def _write_receptions(self, receptions: Sequence[Reception]) -> None:
        stamp = typestore().types["builtin_interfaces/msg/Time"](*divmod(self._stamp_ns, 10**9))
        for reception in receptions:
            self._write_packet(layout.RECEPTIONS, reception, stamp=stamp)

    def _write_packet(self, topic: str, packet: Reception | Transmission, **more: Any) -> None:
        more["payload"] = np.frombuffer(bytes(packet.payload), np.uint8)
        fields = packet._asdict() | more
        for name in ("priority", "power_dbm"):  # only behaviours give these, and do so in a replay
            fields.pop(name, None)
        self._write_fields(topic, fields)

    def _write_json(self, topic: str, value: dict[str, Any]) -> None:
        self._write_fields(topic, {"data": dump_json(value).decode()})

    def _write_fields(self, topic: str, fields: dict[str, Any]) -> None:
        store, kind = typestore(), layout.TYPES[topic]
        self._write(topic, store.serialize_cdr(store.types[kind](**fields), kind))

    def _write(self, topic: str, data: bytes | memoryview) -> None:
        # Give each message a later record time, since readers may reorder those with equal times.
        self._record_ns += 1
        self._bag.write(topic, layout.TYPES[topic], self._record_ns, data)
