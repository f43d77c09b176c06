"""Checks the values in a client's frames."""

from __future__ import annotations

import math
from typing import Any

from ..core import BridgeError
from ..radio import RadioReport
from ._frames import FEATURES, shown

MAX_SIM_TIME = 9e9

_UNSENT_REASONS = (
    "departed_sender",
    "outside_playground",
    "no_radio",
    "too_large",
    "queue_full",
    "run_ended",
)


def read_features(message: dict[str, Any]) -> frozenset[str]:
    features = _list(message, "features")
    for feature in features:
        if feature not in FEATURES:
            raise BridgeError(
                "unknown_feature",
                f"the feature {shown(feature)} was not offered; there are {', '.join(FEATURES)}",
            )
    return frozenset(features)


def read_seed(message: dict[str, Any]) -> int | None:
    seed = message.get("seed")
    if seed is not None and type(seed) is not int:
        raise BridgeError("bad_frame", f"seed must be an integer, not {shown(seed)}")
    return seed


def read_label(message: dict[str, Any]) -> str:
    """Return what tells this run from the others of the client's campaign, if it has others."""
    match message.get("run"):
        case None:
            return ""
        case {"config": str(config), "number": int(number), "count": int(count)}:
            return f"{config[:100]}-{number}" if count > 1 else ""
    raise BridgeError("bad_frame", "run needs the string config and the integers number and count")


def read_sim_time(message: dict[str, Any], last: float) -> float:
    if "sim_time" not in message:
        raise BridgeError("bad_time", "a STEP_REQUEST needs a sim_time")
    sim_time: float = message["sim_time"]
    if type(sim_time) not in (int, float) or not 0 <= sim_time <= MAX_SIM_TIME:
        raise BridgeError(
            "bad_time",
            f"sim_time must be a number from 0 to {MAX_SIM_TIME:g} s, not {shown(sim_time)}",
        )
    if sim_time < last:
        raise BridgeError("bad_time", f"sim_time went back from {last} to {sim_time}")
    return sim_time


def to_nanoseconds(sim_time: float, timestep: float) -> int:
    """Return the time that the client means.

    A client that adds 0.1 at each step is 2 ns short after an hour, and would get the snapshot
    before the one that it means. So a time very near a step is taken as that step's.
    """
    on_grid = round(sim_time / timestep) * timestep
    if abs(sim_time - on_grid) <= min(sim_time * 1e-10, 1e-5, timestep * 1e-3):
        sim_time = on_grid
    whole = int(sim_time)
    return whole * 1_000_000_000 + round((sim_time - whole) * 1e9)


def read_report(message: dict[str, Any]) -> RadioReport:
    receptions = []
    for entry in _list(message, "receptions"):
        if not (
            type(entry) is dict
            and type(number := entry.get("id")) is int
            and type(receiver := entry.get("receiver")) is str
            and type(time_ns := entry.get("time_ns")) is int
            and type(rssi := entry.get("rssi_dbm")) in (float, int, type(None))
        ):
            raise BridgeError(
                "bad_frame",
                "a reception needs the integers id and time_ns and the string receiver, and its"
                " rssi_dbm must be a number",
            )
        receptions.append((number, receiver, time_ns, math.nan if rssi is None else float(rssi)))
    unsent = []
    for entry in _list(message, "unsent"):
        if not (
            type(entry) is dict
            and type(entry.get("id")) is int
            and entry.get("reason") in _UNSENT_REASONS
        ):
            raise BridgeError(
                "bad_frame",
                f"an unsent packet needs an id and one of the reasons {', '.join(_UNSENT_REASONS)}",
            )
        unsent.append((entry["id"], entry["reason"]))
    radios = message.get("radios") or {}
    if type(radios) is not dict or any(type(has) is not bool for has in radios.values()):
        raise BridgeError("bad_frame", "radios must map vehicles' ids to true or false")
    return RadioReport(receptions, unsent, radios)


def _list(message: dict[str, Any], key: str) -> list[Any]:
    value = message.get(key)
    if value is None:
        return []
    if not isinstance(value, list):
        raise BridgeError("bad_frame", f"{key} must be an array, not {shown(value)}")
    return value
