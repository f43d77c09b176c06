"""Derives the yaw, speed and yaw rate that a source does not give, live and from files."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...core import Settings, wrapped
from ._blocks import Block, Column, TrackState, elementwise
from ._intervals import LONGEST_BURST_NS
from ._jumps import jumps_along
from ._twist import TwistFrames, is_sideways, whole_speed

# A direction of travel is taken over at least this many metres, so that noise does not spin it.
_STRIDE = 0.25
# A move this brief and this fast is in a burst, even if the usual interval is not known yet.
_BRIEF_S, _ABSURD_MPS = 0.005, 200.0


class Moves(NamedTuple):
    """What the rules made of the move that leads to each row."""

    joins: Column
    jumps: Column
    bursts: Column  # in which a speed had to be derived
    other_frame: Column  # of the twist
    east: Column
    north: Column
    seconds: Column

    def cases(self) -> Iterator[tuple[str, Column]]:
        """Yield each rule that acted, with its rows."""
        found = {"jump": self.jumps, "burst": self.bursts, "twist_frame": self.other_frame}
        return ((rule, np.flatnonzero(rows)) for rule, rows in found.items() if rows.any())


class Motion:
    """Follows vehicles from block to block. `twists` must have observed a block first."""

    def __init__(self, settings: Settings) -> None:
        self.twists = TwistFrames()
        self._state = TrackState()
        self._min_jump = settings.min_jump
        self._judges_twists = settings.twist_frame == "auto"

    def forget(self, vehicle: int) -> None:
        self._state.forget(vehicle)
        self.twists.state.forget(vehicle)

    def complete(self, block: Block, joins: Column, bursts: Column) -> Moves:
        """Fill in the block. What a vehicle's first samples cannot tell stays NaN."""
        state = self._state
        state.begin(block["vehicle"])
        other_frame = self._read_twists(block)
        stamps, lacks_speed = block["stamp"], np.isnan(block["speed"])
        before = {axis: state.previous(axis, block[axis]) for axis in "xy"}
        east, north = (np.where(joins, np.nan, block[axis] - before[axis]) for axis in "xy")
        joins = np.logical_not(np.isfinite(east + north))
        before_ns = np.where(joins, stamps, state.previous("stamp", stamps, 0))
        interval_s = (stamps - before_ns) / 1e9
        absurd = (interval_s < _BRIEF_S) & (np.hypot(east, north) > _ABSURD_MPS * interval_s)
        bursts = (bursts | absurd) & ~joins

        # The samples of a burst are compared with the last one before it: their base.
        seconds = (stamps - state.latest("base stamp", before_ns, ~bursts, 0)) / 1e9
        allowed_s = np.maximum(seconds, np.where(bursts, LONGEST_BURST_NS / 1e9, 0.0))
        jumps = jumps_along(state, (east, north), allowed_s, block["speed"], self._min_jump)
        breaks = joins | jumps
        has_base = ~state.latest("no base", breaks, ~bursts | breaks, True)
        move = [block[axis] - state.latest(f"base {axis}", before[axis], ~bursts) for axis in "xy"]

        oriented = ~np.isnan(block["yaw"])
        block["yaw"] = yaw = self._held("yaw", self._yaws(block, oriented | breaks), joins)
        turn = wrapped(yaw - state.latest("base yaw", state.previous("last yaw", yaw), ~bursts))
        turn[np.isnan(turn)] = 0.0
        # A yaw that comes from positions changes in jumps, so no yaw rate is derived from it.
        rate = np.where(has_base, np.where(oriented, turn / seconds, 0.0), np.nan)
        # On a curve, the line between two samples points halfway between their yaws.
        heading = np.where(oriented, yaw - turn / 2, np.nan)
        speed = self._speeds(move, heading, seconds, has_base & lacks_speed)
        for name, derived in (("speed", speed), ("rate", rate)):
            values = np.where(np.isnan(block[name]), derived, block[name])
            block[name] = self._held(name, values, joins)
        counted = bursts & ~jumps & lacks_speed & ((east != 0) | (north != 0))
        return Moves(joins, jumps, counted, other_frame, east, north, interval_s)

    def _held(self, name: str, values: Column, joins: Column) -> Column:
        return self._state.latest(name, values, joins | ~np.isnan(values))

    def _read_twists(self, block: Block) -> Column:
        other = ~np.isnan(block["other_along"]) & self._judges_twists
        if other.any():
            other &= self.twists.are_other(block["vehicle"])
        along = np.where(other, block["other_along"], block["speed"])
        across = np.where(other, block["other_across"], block["across"])
        block["speed"] = whole_speed(along, across, is_sideways(along, across))
        return other

    def _yaws(self, block: Block, anchors: Column) -> Column:
        """Give a row with no yaw its direction from the anchor, where the yaw was last known."""
        state, yaw = self._state, block["yaw"].copy()
        strides = np.zeros(len(yaw), bool) if anchors.all() else self._strides(block, anchors)
        moves = []
        for axis in "xy":
            anchor = state.latest(f"anchor {axis}", block[axis], anchors | strides)
            moves.append(block[axis] - state.previous(f"last anchor {axis}", anchor))
        east, north = moves
        yaw[strides] = yaws_of(east[strides], north[strides], block["speed"][strides])
        return yaw

    def _strides(self, block: Block, anchors: Column) -> Column:
        """Find the rows that are a stride from their anchor, and so become the next one."""
        state, found = self._state, []
        places, is_anchor = (block["x"] + 1j * block["y"]).tolist(), anchors.tolist()
        own = block["vehicle"][state.firsts]
        starts = (state.kept("anchor x")[own] + 1j * state.kept("anchor y")[own]).tolist()
        firsts = state.firsts.tolist()
        for first, end, anchor in zip(firsts, [*firsts[1:], len(places)], starts, strict=True):
            for row in range(first, end):
                if is_anchor[row]:
                    anchor = places[row]
                elif abs(places[row] - anchor) >= _STRIDE:
                    anchor = places[row]
                    found.append(row)
        strides = np.zeros(len(places), bool)
        strides[found] = True
        return strides

    def _speeds(self, move: list[Column], heading: Column, seconds: Column, rows: Column) -> Column:
        (east, north), along = move, np.full(len(rows), np.nan)
        across, free = along.copy(), rows & np.isnan(heading)
        along[free] = elementwise(math.hypot, east[free], north[free]) / seconds[free]
        rows = rows & ~free
        cosine, sine = elementwise(math.cos, heading[rows]), elementwise(math.sin, heading[rows])
        along[rows] = (east[rows] * cosine + north[rows] * sine) / seconds[rows]
        across[rows] = (north[rows] * cosine - east[rows] * sine) / seconds[rows]
        # Noise goes sideways too, but seldom three times in a row to the same side.
        side = np.sign(np.where(is_sideways(along, across) | np.isnan(across), across, 0.0))
        last = self._state.previous("side", side)
        earlier = self._state.previous("side before", last)
        lasting = (abs(side) == 1) & ~(abs(last - side) > 0) & ~(abs(earlier - side) > 0)
        return whole_speed(along, across, lasting)


def yaws_of(east: Column, north: Column, speed: Column) -> Column:
    """Return the yaws of vehicles that go these ways: backwards, where the speed is negative."""
    sign = np.where(speed < 0, -1, 1)
    yaws = elementwise(math.atan2, sign * north, sign * east)
    return np.where(yaws == -math.pi, math.pi, yaws)


def compass_yaws(degrees: Column) -> Column:
    """Return the yaws of angles that are clockwise from north."""
    yaws: Column = wrapped(np.radians(90 - degrees))
    return yaws
