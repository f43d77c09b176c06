"""Turns a twist into a speed: in which frame it is, and what if it points sideways."""

import math

import numpy as np

from ._blocks import Block, Column, TrackState, elementwise

_ENOUGH_METRES = 1.0
_BETTER_FIT = 1.02  # the cosine of 11°
_SIDEWAYS_MPS = 0.2
_SIDEWAYS_SHARE = 0.36  # the tangent of 20°; a car's slip is less


def is_sideways(along: Column, across: Column) -> Column:
    found: Column = abs(across) > np.maximum(_SIDEWAYS_MPS, _SIDEWAYS_SHARE * abs(along))
    return found


def whole_speed(along: Column, across: Column, sideways: Column) -> Column:
    """Return the speed along the yaw, but for one that goes sideways its speed over the ground."""
    speed = along.copy()
    along, across = along[sideways], across[sideways]
    speed[sideways] = elementwise(math.hypot, along, across) * np.where(along < -abs(across), -1, 1)
    return speed


class TwistFrames:
    """Finds the vehicles whose positions follow their twist better if it is in the other frame."""

    def __init__(self) -> None:
        self.state = TrackState()

    def observe(self, block: Block) -> None:
        state = self.state
        state.begin(block["vehicle"])
        stamps, cosine, sine = block["stamp"], np.cos(block["yaw"]), np.sin(block["yaw"])
        seconds = (stamps - state.previous("stamp", stamps, 0)) / 1e9
        east, north = (block[axis] - state.previous(axis, block[axis]) for axis in "xy")
        along, across = east * cosine + north * sine, north * cosine - east * sine
        speed = np.hypot(block["speed"], block["across"])
        # This leaves out jumps, gaps, and rows that have no twist.
        usable = (np.hypot(along, across) < 3 * speed * seconds + 1) & (seconds < 3) & (speed > 0)
        state.add("driven", speed * seconds, usable)
        state.add("own", (along * block["speed"] + across * block["across"]) / speed, usable)
        other = along * block["other_along"] + across * block["other_across"]
        state.add("other", other / speed, usable)

    def are_other(self, vehicles: Column) -> Column:
        """Tell which of these observed vehicles have their twist in the other frame."""
        driven, own, other = (
            self.state.kept(name, 0.0)[vehicles] for name in ("driven", "own", "other")
        )
        fits = abs(other - driven) < 0.3 * driven
        found: Column = (driven > _ENOUGH_METRES) & fits & (other > _BETTER_FIT * own)
        return found
