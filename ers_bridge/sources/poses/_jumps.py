"""Tells a jump of the position from motion."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...core import SPEED, Floats
from ._blocks import Column, TrackState

# Until two moves have shown a vehicle's speed, it may be this fast.
_TOP_MPS = 100.0
_SUDDEN_MPS = 20.0
_LEEWAY = 1.5
# SUMO changes lanes in one step. Where the speed is given, that harms nothing.
_LANE_CHANGE_M = 4.0


def _reach(expected_m: Any, seconds: Any, given: Any, min_jump: float) -> Column:
    """Return the longest move that is no jump. `given` is the source's own speed, or NaN."""
    expected_m = np.fmax(expected_m, given * seconds)
    slack = min_jump + _LANE_CHANGE_M * ~np.isnan(given) + _SUDDEN_MPS * seconds
    reach: Column = _LEEWAY * expected_m + slack
    return reach


def jumps_between(before: Floats, after: Floats, seconds: float, min_jump: float) -> Column:
    """Judge pairs of poses about whose earlier motion nothing is known."""
    way = np.hypot(*(after - before).T[:2])
    given = np.fmax(abs(before[:, SPEED]), abs(after[:, SPEED]))
    spans = np.full(len(way), seconds)
    found: Column = way > _reach(_TOP_MPS * spans, spans, given, min_jump)
    return found


def is_sudden(
    earlier: tuple[float, float] | None, move: tuple[float, float], min_jump: float
) -> bool:
    """Judge one move by the one before it, if there is one. Each is metres and seconds."""
    way, seconds = move
    expected_m = (
        max(earlier[0], earlier[0] / earlier[1] * seconds) if earlier else _TOP_MPS * seconds
    )
    return bool(way > _reach(expected_m, seconds, math.nan, min_jump))


def jumps_along(
    state: TrackState, move: tuple[Column, Column], seconds: Column, speed: Column, min_jump: float
) -> Column:
    """Judge each move by the two before it. A move is NaN where a vehicle joins."""
    east, north = move
    way = np.hypot(east, north)
    # The lesser of two, so that the way back from an outlier is a jump too.
    ways = _last_two(state, "way", way)
    speeds = _last_two(state, "mps", way / seconds)
    usual_mps = np.fmin(np.fmin(*speeds), _TOP_MPS)
    expected_m = np.fmax(np.minimum(*ways), usual_mps * seconds)
    given = np.fmax(abs(speed), abs(state.previous("given", speed)))
    change = np.hypot(
        east - state.previous("east", east / seconds) * seconds,
        north - state.previous("north", north / seconds) * seconds,
    )
    steady = change < way / 4  # however fast it is
    found: Column = (way > _reach(expected_m, seconds, given, min_jump)) & ~steady
    return found


def _last_two(state: TrackState, name: str, values: Column) -> tuple[Column, Column]:
    last = state.previous(name, values)
    return last, np.where(np.isnan(last), np.nan, state.previous(f"{name} before", last))
