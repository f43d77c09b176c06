"""Reads the entries of an earlier recording as today's."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

from ...core import load_json, load_yaml

_COLUMNS = {
    "stations": "key:u8 place:f8 station:i4 row:i4",
    "sends": "packet:i8 made_ns:i8 air_ns:i8 channel:u8 sender:i4 receiver:i4 size:i4 priority:i4"
    " power_dbm:f8",
    "aired": "packet:i8 time_ns:i8",
    "arrivals": "packet:i8 time_ns:i8 station:i4 rssi_dbm:f4",
    "losses": "packet:i8 station:i4 cause:i4",
    "unsent": "packet:i8 reason:i8",
    "busy": "time_ns:i8 station:i4 ratio:f4",
    "radios": "station:i4 has_radio:i4",
    "turns": "time_ns:i8 aired:i8 arrivals:i8 losses:i8 unsent:i8 busy:i8 radios:i8",
}


def upgraded_session(
    about: dict[str, Any], summary: dict[str, Any] | None, path: Path
) -> dict[str, Any]:
    """This also gives the summary of version 1 an ending."""
    if about["version"] > 2:
        return about
    if summary:
        summary.setdefault("ending", {"reason": "complete", "message": "not recorded"})
    exact = about.get("exact", {})
    fleet = {key: value for key, value in exact.items() if key not in ("timing", "end_ns")}
    fleet.setdefault("roles", [{"with": "{}", "types": [], "ids": []} for _ in about["behaviours"]])
    tables: dict[str, list[list[Any]]] = {
        table: [column.replace(":", ":<").split(":") for column in columns.split()]
        for table, columns in _COLUMNS.items()
    }
    tables["stations"][1].append([3])
    return about | {"fleet": fleet, "tables": tables, "notes": _notes_beside(path, summary)}


def upgraded_step(entry: dict[str, Any], version: int) -> dict[str, Any]:
    if version > 2:
        return entry
    absent = {"restarted": [], "radios": {}, "sent_between": 0, "tick_ns": 0}
    return absent | entry | {"restarts_all": entry["afresh"]}


def _notes_beside(path: Path, summary: dict[str, Any] | None) -> dict[str, Any]:
    """A run's recording lacks the keys under `measure`, but its results folder has them."""
    folder = path.resolve().parent
    with suppress(Exception):  # any other folder may have any files of these names
        results = load_json((folder / "summary.json").read_bytes())
        if summary and results["fingerprint"] == summary["fingerprint"]:
            return {"measure": load_yaml((folder / "scenario.yaml").read_bytes())["measure"]}
    return {}
