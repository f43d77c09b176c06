"""Tells a jump of the position from motion."""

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
    slack = min_jump + np.where(np.isnan(given), 0.0, _LANE_CHANGE_M) + _SUDDEN_MPS * seconds
    reach: Column = _LEEWAY * expected_m + slack
    return reach


def jumps_between(before: Floats, after: Floats, seconds: float, min_jump: float) -> Column:
    """Tell which poses jump between two lists, if their earlier motion is not known."""
    way = np.hypot(*(after - before).T[:2])
    given = np.fmax(abs(before[:, SPEED]), abs(after[:, SPEED]))
    found: Column = way > _reach(_TOP_MPS * seconds, seconds, given, min_jump)
    return found


def is_sudden(
    earlier: tuple[float, float] | None, move: tuple[float, float], min_jump: float
) -> bool:
    """Tell whether a move is a jump, given the one before it. Each is metres and seconds."""
    way, seconds = move
    expected_m = _TOP_MPS * seconds
    if earlier:
        expected_m = max(earlier[0], earlier[0] / earlier[1] * seconds)
    return bool(way > _reach(expected_m, seconds, math.nan, min_jump))


def jumps_along(
    state: TrackState, move: tuple[Column, Column], seconds: Column, speed: Column, min_jump: float
) -> Column:
    """Tell which moves are jumps, given the two before each. A move is NaN at a joining."""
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
