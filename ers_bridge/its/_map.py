"""A vehicle's table of what it knows from CAMs, CPMs and DENMs."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..ers import now, seconds
from ..radio import ExactInterface, Reception
from ._geonet import DENM_CHANNEL
from ._messages import NO_HEADING, NO_LATITUDE, NO_SPEED, Cam, Cpm, Denm, PerceivedObject
from ._service import Service


class Known(NamedTuple):
    """A vehicle as it was last told of, in the world's frame. What is unavailable is NaN."""

    x: float
    y: float
    yaw: float
    speed_mps: float
    heard_ns: int
    told: Cam | PerceivedObject


class LocalDynamicMap(Service):
    """Keeps `stations` from CAMs, `objects` from CPMs and `events` from DENMs."""

    def __init__(self, lifetime_s: float = 1.1) -> None:
        if not 0 < lifetime_s <= 10:
            raise ValueError(f"lifetime_s must be above 0 and at most 10, not {lifetime_s}")
        self._lifetime_ns = seconds(lifetime_s)
        self._cams: dict[int, tuple[int, Cam]] = {}
        self._objects: dict[tuple[int, int], tuple[int, Cpm, PerceivedObject]] = {}
        # With exact timing, CAMs and CPMs are no events: it catches up when it is read.
        self._recall_from: int | None = None
        radio, own = self._vehicle.world.radio, (type(self).on_cam, type(self).on_cpm)
        is_plain = own == (LocalDynamicMap.on_cam, LocalDynamicMap.on_cpm)
        if isinstance(radio, ExactInterface) and is_plain:
            self._recall_from = radio.remember_arrivals(self._lifetime_ns)
            self.listen(DENM_CHANNEL)

    @property
    def stations(self) -> dict[int, Known]:
        """By station id."""
        self._catch_up()
        found = {}
        for number, (heard_ns, cam) in self._cams.items():
            x, y = (math.nan,) * 2 if cam.latitude == NO_LATITUDE else self.place_of(cam)
            speed = _metres_a_second(cam.speed) * (-1 if cam.drive_direction == 1 else 1)
            yaw = math.remainder(math.pi / 2 - _radians(cam.heading), math.tau)
            found[number] = Known(x, y, yaw, speed, heard_ns, cam)
        return found

    @property
    def objects(self) -> dict[tuple[int, int], Known]:
        """By the station id of who saw it, and that station's number for it."""
        self._catch_up()
        found = {}
        for name, (heard_ns, cpm, one) in self._objects.items():
            (x, y), yaw = self.place_of(cpm), math.remainder(_radians(one.yaw), math.tau)
            place = x + one.east / 100, y + one.north / 100
            found[name] = Known(*place, yaw, _metres_a_second(one.speed), heard_ns, one)
        return found

    def on_cam(self, cam: Cam, reception: Reception) -> None:
        self._cams[cam.station_id] = reception.arrived_ns, cam

    def on_cpm(self, cpm: Cpm, reception: Reception) -> None:
        for one in cpm.objects:
            self._objects[cpm.station_id, one.object_id] = reception.arrived_ns, cpm, one

    def on_denm(self, denm: Denm, reception: Reception) -> None:
        """With this hook, it listens and fills `events`."""

    def _catch_up(self) -> None:
        radio, oldest_ns = self._vehicle.world.radio, now() - self._lifetime_ns
        if self._recall_from is not None and isinstance(radio, ExactInterface):
            heard, self._recall_from = radio.recall(self.vehicle_id, self._recall_from, now())
            for reception in heard:
                if reception.channel != DENM_CHANNEL:
                    self.on_packet(reception)
        self._cams = {key: one for key, one in self._cams.items() if one[0] > oldest_ns}
        self._objects = {key: one for key, one in self._objects.items() if one[0] > oldest_ns}


def _radians(tenths: int) -> float:
    return math.nan if tenths == NO_HEADING else math.radians(tenths / 10)


def _metres_a_second(speed: int) -> float:
    return math.nan if speed == NO_SPEED else speed / 100
