"""The frames of the feature `exact`. Tables travel as base64 of their rows."""

from __future__ import annotations

import base64
from typing import Any, NamedTuple

import numpy as np

from ..core import BridgeError, Floats
from ..engine import Step
from ..ers import seconds
from ..radio import KEEP_NS, Outcomes, Timing, Turn
from ._frames import json_frame, shown
from ._responses import write_response

_LONGEST_DELAY_NS = 3600 * 10**9
_MOST_DBM = 300


class Frame(NamedTuple):
    """With the feature `signals`, a simulator asks who gets how much of each."""

    number: int
    sender: int
    power_dbm: float
    others: Floats | None  # the places of its antennas that are no stations, if they have changed


def read_frame(message: dict[str, Any]) -> Frame:
    try:
        others = np.array(message["others"], float).reshape(-1, 3) if "others" in message else None
        frame = Frame(
            int(message["frame"]), int(message["sender"]), float(message["power_dbm"]), others
        )
        if abs(frame.power_dbm) <= _MOST_DBM and (others is None or np.isfinite(others).all()):
            return frame
    except (KeyError, TypeError, ValueError, OverflowError):
        pass
    raise BridgeError("bad_frame", "a FRAME needs a frame, a sender, a power, and finite places")


def read_timing(message: dict[str, Any], timestep: float) -> Timing:
    delay_ns = _nanoseconds(message, "stack_delay_ns", _LONGEST_DELAY_NS, 0)
    spread_ns = _nanoseconds(message, "edge_spread_ns", _LONGEST_DELAY_NS, seconds(timestep))
    return Timing(delay_ns, spread_ns, KEEP_NS, tells_losses=message.get("tells_losses") is True)


def read_turn_time(message: dict[str, Any]) -> int:
    return _nanoseconds(message, "time_ns", 2**62, None)


def read_outcomes(message: dict[str, Any]) -> Outcomes:
    tables = {}
    for name, empty in Outcomes()._asdict().items():
        if name != "signals" and (text := message.get(name)) is not None:
            try:
                tables[name] = np.frombuffer(base64.b64decode(text), empty.dtype)
            except (TypeError, ValueError):
                raise BridgeError(
                    "bad_frame", f"{name} must be base64 of rows of {empty.itemsize} bytes"
                ) from None
    return Outcomes(**tables)


def write_turn(step: Step | None, turn: Turn, *, end: bool, packed: bool) -> bytes:
    """Return the step's frames, if there is one, and the GRANT."""
    grant: dict[str, Any] = {"type": "GRANT"}
    grant |= {"end": True} if end else {"until_ns": turn.until_ns}
    if len(turn.sends):
        grant["sends"] = turn.sends.tobytes()
    if turn.joined:
        grant["joined"] = [{"station": number, "id": name} for number, name, _ in turn.joined]
    if turn.listening:
        grant["listening"] = [{"station": n, "channels": mask} for n, mask in turn.listening]
    if step is None:
        return json_frame(grant)
    return write_response(step, step.time_ns / 1e9, None, packed=packed) + json_frame(grant)


def _nanoseconds(message: dict[str, Any], key: str, most: int, default: int | None) -> int:
    value = message.get(key, default)
    if type(value) is not int or not 0 <= value <= most:
        raise BridgeError(
            "bad_time", f"{key} must be an integer from 0 to {most}, not {shown(value)}"
        )
    return value
