"""Writes the events that ran as JSON Lines."""

from __future__ import annotations

from collections import OrderedDict
from pathlib import Path
from typing import Any

from ..core import claim, create_file, dump_json, log, writing
from ..engine import EventRecord, Observer, Receive, Run
from ..ers import SyncEvent, fields
from ..radio import KEEP_NS
from ..vehicles import AwarenessBeacon, Callback, HazardWarning, PeriodicBeacon

VERSION = 2
# The names that the log gives the events of the shipped behaviours.
_NAMES = {AwarenessBeacon: "BeaconCheck", PeriodicBeacon: "BeaconDue", HazardWarning: "WarningDue"}


def event_name(event: object) -> str:
    if not isinstance(event, Callback):
        return type(event).__name__
    owner = getattr(event.function, "__self__", None)
    return next((name for kind, name in _NAMES.items() if isinstance(owner, kind)), "ItsTimer")


class EventLog(Observer):
    def __init__(self, path: str | Path, run: Run) -> None:
        with writing("event log", path):
            self._file = claim(path, run.label, create_file)
        self._path = self._file.name
        self._logged: OrderedDict[int, int] = OrderedDict()  # each packet's id and time on air
        log.info("%s: logging events to %s", run.name, self._path)
        about = {"version": VERSION, "seed": run.seed, "behaviours": run.settings.behaviours}
        self._write([_entry(0, "log", "EventLog", None) | {"data": about}])

    def on_events(self, events: list[EventRecord]) -> None:
        entries = []
        for time_ns, simulator, event, target in events:
            name = event_name(event)
            if target is not None and isinstance(event, SyncEvent):
                entry = _entry(time_ns, "sync", name, target.name)
                data = fields(event)
                if isinstance(event, Receive) and self._is_logged(event):
                    data = data | {"payload": None}
                entries.append(entry | {"sender": simulator.name or None, "data": data})
            else:
                entries.append(_entry(time_ns, "local", name, simulator.name or None))
        self._write(entries)

    def close(self) -> None:
        with writing("event log", self._path):
            self._file.close()

    def _is_logged(self, reception: Receive) -> bool:
        """Tell whether an earlier reception of this packet has the payload, and note this one."""
        logged = self._logged
        if reception.packet_id in logged:
            return True
        while logged and next(iter(logged.values())) + 2 * KEEP_NS < reception.arrived_ns:
            logged.popitem(last=False)
        logged[reception.packet_id] = reception.air_ns
        return False

    def _write(self, entries: list[dict[str, Any]]) -> None:
        with writing("event log", self._path):
            self._file.writelines(map(_line, entries))
            self._file.flush()


def _entry(time_ns: int, kind: str, event: str, vehicle: str | None) -> dict[str, Any]:
    return {"time_ns": time_ns, "kind": kind, "event": event, "vehicle": vehicle}


def _line(entry: dict[str, Any]) -> bytes:
    try:
        return dump_json(entry) + b"\n"
    except (TypeError, ValueError):  # such as an integer of more than 64 bits
        data = {name: ascii(value) for name, value in entry["data"].items()}
        return dump_json(entry | {"data": data}) + b"\n"
