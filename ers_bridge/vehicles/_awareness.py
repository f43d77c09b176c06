"""Beacons with the timing of a CAM, and a table of the neighbours that send them."""

from __future__ import annotations

import math
import struct
from dataclasses import dataclass
from typing import NamedTuple

from ..core import Pose
from ..ers import (
    EventKey,
    LocalEvent,
    cancel_event,
    delay_event,
    now,
    schedule_local_event,
    seconds,
)
from ..radio import ExactInterface, Reception
from ._behaviour import Behaviour

AWARENESS_CHANNEL = "ers/awareness"
_VERSION = 1
_BEACON = struct.Struct("<B4d")  # version, x, y, yaw, speed

# The generation rules of ETSI EN 302 637-2, with no congestion control.
_CHECK_NS = seconds(0.1)
_LONGEST_NS = seconds(1.0)
_SHORTENED_REPEATS = 3
_DISTANCE = 4.0
_HEADING = math.radians(4.0)
_SPEED = 0.5


@dataclass(slots=True)
class BeaconCheck(LocalEvent):
    beacon: AwarenessBeacon

    def on_event(self) -> None:
        self.beacon._check()


class AwarenessBeacon(Behaviour):
    """Broadcasts the vehicle's pose with the timing of a CAM, but not in its encoding.

    The rules are checked on a 100 ms grid with a seeded phase. Only the points of that grid at
    which something can be due are scheduled: the next after a movement, and the interval's end.
    """

    payload_bytes = 200
    priority: int | None = None  # the radio's default. ETSI's CAMs use AC_BE, which is 0

    def on_spawn(self) -> None:
        self._sent_pose: Pose | None = None
        self._sent_ns = 0
        self._interval_ns = _LONGEST_NS
        self._repeats = 0
        self._check_event = BeaconCheck(self)
        self._schedule(now(), self.random.randrange(_CHECK_NS))

    def on_move(self, pose: Pose) -> None:
        time_ns = now()
        # Checks fall every 100 ms, as the pending one does. This is the time until the next of
        # them.
        delay = (self._due_ns - time_ns) % _CHECK_NS
        if time_ns + delay == self._sent_ns:
            delay = _CHECK_NS
        if time_ns + delay < self._due_ns:
            cancel_event(self._key)
            self._schedule(time_ns, delay)

    def _check(self) -> None:
        time_ns, pose, last = now(), self.pose, self._sent_pose
        if last is None:
            last = self._send(time_ns, pose)
        elif triggers_cam(pose, last):
            self._interval_ns, self._repeats = time_ns - self._sent_ns, 0
            last = self._send(time_ns, pose)
        elif time_ns - self._sent_ns >= self._interval_ns:
            self._repeats += 1
            if self._repeats >= _SHORTENED_REPEATS:
                self._interval_ns = _LONGEST_NS
            last = self._send(time_ns, pose)
        self.watch_movement(distance=_DISTANCE, heading=_HEADING, speed=_SPEED, since=last)
        self._schedule(time_ns, self._sent_ns + self._interval_ns - time_ns)

    def _send(self, time_ns: int, pose: Pose) -> Pose:
        payload = beacon_payload(pose, self.payload_bytes)
        if self.priority is None:  # a subclass may have a send_packet() that takes none
            self.send_packet(payload, channel=AWARENESS_CHANNEL)
        else:
            self.send_packet(payload, channel=AWARENESS_CHANNEL, priority=self.priority)
        self._sent_ns, self._sent_pose = time_ns, pose
        return pose

    def _schedule(self, time_ns: int, delay: int) -> None:
        self._due_ns = time_ns + delay
        self._key = schedule_local_event(delay, self._check_event)


def beacon_payload(pose: Pose, size: int) -> bytes:
    """Return what NeighbourTable reads, padded to at least this size."""
    return _BEACON.pack(_VERSION, pose.x, pose.y, pose.yaw, pose.speed_mps).ljust(size, b"\0")


def triggers_cam(pose: Pose, last: Pose) -> bool:
    return (
        math.dist(pose[:3], last[:3]) > _DISTANCE
        or abs(pose.speed_mps - last.speed_mps) > _SPEED
        or abs(math.remainder(pose.yaw - last.yaw, math.tau)) > _HEADING
    )


class Neighbour(NamedTuple):
    """What a neighbour's last beacon told, and when and how strongly it arrived."""

    x: float
    y: float
    yaw: float
    speed_mps: float
    heard_ns: int
    rssi_dbm: float


@dataclass(slots=True)
class NeighbourExpiry(LocalEvent):
    table: NeighbourTable
    neighbour: str

    def on_event(self) -> None:
        del self.table.neighbours[self.neighbour]
        del self.table._expiries[self.neighbour]


class NeighbourTable(Behaviour):
    """Keeps in `neighbours`, by id, the vehicles whose beacon arrived within `lifetime_ns`."""

    lifetime_ns = seconds(3.0)

    # With exact timing, a beacon is no event: the table catches up from columns when it is read.
    _recall_from: int | None = None

    def __init__(self) -> None:
        self.neighbours = {}
        self._expiries: dict[str, EventKey] = {}
        # A test may make a table with no vehicle, and a subclass may want every packet.
        radio = self._vehicle.world.radio if hasattr(self, "_vehicle") else None
        if isinstance(radio, ExactInterface) and type(self).on_packet is NeighbourTable.on_packet:
            self._recall_from = radio.remember_arrivals(self.lifetime_ns)
            Behaviour.listen(self)

    @property
    def neighbours(self) -> dict[str, Neighbour]:
        if self._recall_from is not None:
            self._catch_up(self._recall_from)
        return self._neighbours

    @neighbours.setter
    def neighbours(self, neighbours: dict[str, Neighbour]) -> None:
        self._neighbours = neighbours

    def _catch_up(self, place: int) -> None:
        world, known = self._vehicle.world, self._neighbours
        assert isinstance(world.radio, ExactInterface)
        heard, self._recall_from = world.radio.recall(self.vehicle_id, place, world.model.time)
        for reception in heard:
            if neighbour := _neighbour_in(reception):
                known[reception.sender] = neighbour
        oldest_ns = world.model.time - self.lifetime_ns
        for name in [name for name, one in known.items() if one.heard_ns <= oldest_ns]:
            del known[name]

    def on_packet(self, reception: Reception) -> None:
        if self._recall_from is not None or not (neighbour := _neighbour_in(reception)):
            return
        sender, time_ns = reception.sender, reception.arrived_ns
        if (known := self._neighbours.get(sender)) is not None:
            delay_event(self._expiries[sender], time_ns - known.heard_ns)
        else:
            expiry = NeighbourExpiry(self, sender)
            self._expiries[sender] = schedule_local_event(self.lifetime_ns, expiry)
        self._neighbours[sender] = neighbour


def _neighbour_in(reception: Reception) -> Neighbour | None:
    if reception.channel != AWARENESS_CHANNEL or len(reception.payload) < _BEACON.size:
        return None
    version, x, y, yaw, speed = _BEACON.unpack_from(reception.payload)
    if version != _VERSION:
        return None
    return Neighbour(x, y, yaw, speed, reception.arrived_ns, reception.rssi_dbm)
