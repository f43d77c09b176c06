"""Writes the events that ran as JSON Lines."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson

from ..core import claim, log, writing
from ..ers import SyncEvent, fields
from ..radio import Reception
from ..vehicles import EventRecord, Observer, Run

VERSION = 1


class EventLog(Observer):
    def __init__(self, path: str | Path, run: Run) -> None:
        with writing("event log", path):
            self._path = claim(path)
            self._file = self._path.open("wb")
        log.info("%s: logging events to %s", run.name, self._path)
        about = {"version": VERSION, "seed": run.seed, "behaviours": list(run.setup.behaviours)}
        self._write([_entry(0, "log", "EventLog", None) | {"data": about}])

    def on_events(self, events: list[EventRecord]) -> None:
        entries = []
        for time_ns, simulator, event, target in events:
            name = type(event).__name__
            if target is not None and isinstance(event, SyncEvent):
                entry = _entry(time_ns, "sync", name, target.name)
                entries.append(entry | {"sender": simulator.name or None, "data": fields(event)})
            else:
                entries.append(_entry(time_ns, "local", name, simulator.name or None))
        self._write(entries)

    def close(self, receptions: Sequence[Reception]) -> None:
        with writing("event log", self._path):
            self._file.close()

    def _write(self, entries: list[dict[str, Any]]) -> None:
        with writing("event log", self._path):
            self._file.writelines(map(_line, entries))
            self._file.flush()


def _entry(time_ns: int, kind: str, event: str, vehicle: str | None) -> dict[str, Any]:
    return {"time_ns": time_ns, "kind": kind, "event": event, "vehicle": vehicle}


def _line(entry: dict[str, Any]) -> bytes:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    try:
        return orjson.dumps(entry, _plain, options)
    except orjson.JSONEncodeError:
        # Such as an integer of more than 64 bits.
        data = {name: ascii(value) for name, value in entry["data"].items()}
        return orjson.dumps(entry | {"data": data}, option=options)


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return list(value) if isinstance(value, tuple) else str(value)
