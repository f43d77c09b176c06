"""Decodes the slots into one snapshot. Each reader has a view, so none changes another's run."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core import EMPTY, Counters, Snapshot, SourceError, merged, screened, texts
from ..poses import dead_reckoned, published_frame
from ._decoder import Decoder
from ._follower import Follower
from ._slot import Message, Slot
from ._slots import Slots

# Sources that become one snapshot: a list, or single vehicles that follow each other.
Group = list[tuple[Decoder, Message]]


class View:
    """With `counts` false, as for RViz, it leaves no trace in the diagnostics either."""

    def __init__(self, slots: Slots, *, counts: bool = True) -> None:
        # After read(), these name the sources whose time has jumped back, and their vehicles.
        self.restarted_sources: list[str] = []
        self.restarted: list[bytes] = []
        self._slots = slots
        self._counts = counts
        self._follower = Follower(slots.settings)
        self._decoders: dict[Slot, Decoder] = {}
        self._singles: dict[Decoder, tuple[Group, Snapshot]] = {}  # by a group's first
        self._parts: list[tuple[Snapshot, Counters]] = []
        self._merged: Snapshot | None = None

    def read(self, time_ns: int | None) -> Snapshot | None:
        """Return the vehicles for a step at this ROS time; None before the first message."""
        present, empty, restarted = self._decoded()
        if due := [decoder for decoder, _ in present if decoder.due]:
            self._follower.complete(due)
        decoded: Group = []
        for decoder, message in present:
            is_decoded = decoder.snapshot is not None or decoder.last
            (decoded if is_decoded else empty).append((decoder, message))
        before, self._singles = {} if due else self._singles, {}
        parts = []
        for group in _grouped(decoded):
            snapshot = self._snapshot(group, before)
            parts.append((self._reckoned(snapshot, group, time_ns), group[0][0].counters))
        parts += [
            (replace(EMPTY, stamp_ns=last.stamp_ns), decoder.counters) for decoder, last in empty
        ]
        self.restarted = [
            name for decoder, _ in present if decoder in restarted for name in _ids(decoder)
        ]
        if parts != self._parts:
            self._merged = merged(parts) if parts else None
            self._parts = parts
        return self._merged

    def all_restarted(self) -> bool:
        """Tell whether the time of every source has jumped back since the last read()."""
        slots = self._slots.slots.values()
        known = [(slot, self._decoders[slot]) for slot in slots if slot in self._decoders]
        return bool(known) and all(slot.restarts != decoder.restarts for slot, decoder in known)

    def _decoded(self) -> tuple[Group, Group, set[Decoder]]:
        """Return the sources that are there, those that are stale, and those that restart."""
        (world, waiting, error), all_held = self._slots.held()
        if error:
            raise SourceError(error)
        before, self._decoders, self.restarted_sources = self._decoders, {}, []
        present, silent, restarted = [], [], set()
        for slot, message, previous, restarts, stale in all_held:
            old = decoder = before.get(slot)
            if decoder is None or decoder.restarts != restarts or decoder.world != world:
                decoder = Decoder(slot, world, restarts, self._counts)
            else:
                del before[slot]
            if old and old.restarts != restarts:
                self.restarted_sources.append(slot.name)
                restarted.add(decoder)
            self._decoders[slot] = decoder
            if self._counts and message:
                slot.gave_vehicles, slot.unplaced = bool(slot.gave_vehicles), slot.name in waiting
            if message is None or slot.name in waiting:
                continue
            if stale:
                reason = "silent past stale_timeout, so its vehicles left"
                decoder.counters.add("stale_step", "" if message.left else reason)
                silent.append((decoder, message))
            else:
                decoder.decode(message, previous)
                present.append((decoder, message))
                if self._counts and not slot.gave_vehicles:
                    slot.gave_vehicles = decoder.has_vehicles()
        for decoder in before.values():
            self._follower.release(decoder.numbers)
        return present, silent, restarted

    def _snapshot(self, group: Group, before: dict[Decoder, tuple[Group, Snapshot]]) -> Snapshot:
        """Return the same object for as long as a group is unchanged."""
        first = group[0][0]
        if not first.vehicle:
            first.snapshot = _joined(group) if first.snapshot is None else first.snapshot
            return first.snapshot
        known = before.get(first)
        self._singles[first] = known if known and known[0] == group else (group, _joined(group))
        return self._singles[first][1]

    def _reckoned(self, snapshot: Snapshot, group: Group, time_ns: int | None) -> Snapshot:
        if not (most := self._slots.settings.dead_reckoning) or time_ns is None:
            return snapshot
        lasts = [decoder.last for decoder, _ in group]
        stamps = [last.message.stamp_ns if last else snapshot.stamp_ns for last in lasts]
        foreign = [message.foreign for _, message in group]
        ages = np.where(foreign, 0.0, (time_ns - np.array(stamps)) / 1e9)
        ages = ages if len(ages) == len(snapshot) else ages[0]
        return dead_reckoned(snapshot, np.clip(ages, -most, most))


def _grouped(sources: Group) -> list[Group]:
    """A vehicle whose id is taken stands alone, so that merging names its source."""
    groups: list[Group] = []
    seen: set[str] = set()
    is_open = False
    for decoder, message in sources:
        joins = bool(decoder.vehicle) and decoder.vehicle not in seen
        if joins and is_open:
            groups[-1].append((decoder, message))
        else:
            groups.append([(decoder, message)])
        is_open = joins
        seen.add(decoder.vehicle)
        if not decoder.vehicle and sources[-1][0].vehicle:
            seen.update(name.decode(errors="replace") for name in _ids(decoder))
    return groups


def _ids(decoder: Decoder) -> list[bytes]:
    if decoder.last:
        return [row.id.encode() for row in decoder.last.rows]
    return [] if decoder.snapshot is None else list(decoder.snapshot.ids.tolist())


def _joined(group: Group) -> Snapshot:
    first, lasts = group[0][0], [decoder.last for decoder, _ in group if decoder.last]
    rows = [row for last in lasts for row in last.rows]
    with np.errstate(over="ignore"):
        sizes = np.array([row.size for row in rows], np.float32).reshape(-1, 3)
    snapshot = Snapshot(
        min(last.message.stamp_ns for last in lasts),
        published_frame(first.world),
        texts(row.id for row in rows),
        texts(row.type for row in rows),
        np.concatenate([decoder.poses for decoder, _ in group if decoder.poses is not None]),
        sizes,
    )
    return screened(snapshot, first.noting)
