"""Derives the motion of all live vehicles together, by the rules that files are read with."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core import Floats, Settings
from ..poses import POSE, Motion, PoseWarnings, Row, block_of, taken
from ._decoder import Decoder


class Follower:
    """Gives each vehicle a number in the memory of its motion, for as long as it is there."""

    def __init__(self, settings: Settings) -> None:
        self._motion = Motion(settings)
        self._free: list[int] = []
        self._count = 0

    def release(self, numbers: dict[str, int]) -> None:
        self._free += numbers.values()

    def complete(self, decoders: Sequence[Decoder]) -> None:
        """Take the decoders' due rows, and leave each with the poses of its last message."""
        rows: list[Row] = []
        facts: list[tuple[int, int, bool, bool]] = []  # number, stamp, joins, in a burst
        owners: list[Decoder] = []
        left: dict[int, None] = {}
        ends = []
        for decoder in decoders:
            for sampled in decoder.due:
                message, before = sampled.message, decoder.numbers
                numbers: dict[str, int] = {}
                goes_on = decoder.last is not None and decoder.last.message.stay == message.stay
                for row in sampled.rows:
                    known = row.id in before
                    number = before.pop(row.id) if known else self._new_number()
                    # Of an id that is listed twice, the first is followed.
                    if numbers.setdefault(row.id, number) != number:
                        left[number] = None
                    facts.append(
                        (number, message.stamp_ns, not (known and goes_on), sampled.in_burst)
                    )
                rows += sampled.rows
                owners += [decoder] * len(sampled.rows)
                left |= dict.fromkeys(before.values())
                decoder.numbers, decoder.last = numbers, sampled
            ends.append(len(rows))
        poses = self._poses(rows, np.array(facts), owners) if rows else np.zeros((0, 6))
        self._free += left
        for decoder, end in zip(decoders, ends, strict=True):
            own = poses[end - len(decoder.due[-1].rows) : end]
            decoder.poses, decoder.due, decoder.snapshot = decoder.adjustment.poses(own), [], None

    def _new_number(self) -> int:
        if self._free:
            self._motion.forget(self._free[-1])
            return self._free.pop()
        self._count += 1
        return self._count - 1

    def _poses(self, rows: list[Row], facts: np.ndarray, owners: list[Decoder]) -> Floats:
        order = np.argsort(facts[:, 0], kind="stable")
        numbers, stamps, joins, bursts = facts[order].T
        block = taken(block_of(rows), order) | {"vehicle": numbers, "stamp": stamps}
        with np.errstate(all="ignore"):
            self._motion.twists.observe(block)
            moves = self._motion.complete(block, joins != 0, bursts != 0)
        for rule, found in moves.cases():
            for row in found.tolist():
                counters, name = owners[order[row]].noting, rows[order[row]].id
                counters.note(rule, PoseWarnings().case(rule, moves, row, name, int(stamps[row])))
                counters.tell("so far")
        poses = np.empty((len(rows), 6))
        poses[order] = np.column_stack([block[name] for name in POSE])
        poses[:, 3:][np.isnan(poses[:, 3:])] = 0.0  # a first message cannot tell them
        return poses
