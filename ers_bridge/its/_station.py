"""A vehicle as an ITS station: its id, its place on earth, and the way out for its messages."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from ..core import draw
from ..ers import now
from ..vehicles import Vehicle, World
from ._gate import Gate
from ._geonet import Frame, Source
from ._messages import NO_SPEED, ROADSIDE_UNIT, Message
from ._path import PathHistory
from ._site import Site
from ._uper import PORTS

# The words in a vehicle's type that give its station type. The first that fits counts.
_TYPES = {
    "rsu|roadside": ROADSIDE_UNIT,
    "pedestrian|person|walker|pedtype": 1,
    "motor": 4,
    "moped|scooter": 3,
    "bicycle|bike|cyclist": 2,
    "bus|coach": 6,
    "tram": 11,
    "trailer": 9,
    "truck|lorry": 8,
    "van|delivery": 7,
    "emergency|police|ambulance": 10,
    "car|passenger|taxi|vehtype": 5,
}


def station_type(vehicle_type: str) -> int:
    return next((n for words, n in _TYPES.items() if re.search(words, vehicle_type, re.I)), 0)


def speed_of(speed_mps: float) -> int:
    return min(round(100 * abs(speed_mps)), NO_SPEED - 1)


class Stations:
    """What the stations of one run share. All positions of a step are converted together."""

    def __init__(self, world: World) -> None:
        self.site, self._world = Site(**world.fleet.site), world
        self._numbers: dict[str, int] = {}
        self._taken: set[int] = set()
        self._fixes: list[list[int]] = []
        self._version = -1

    def number(self, vehicle_id: str) -> int:
        """An id that is a station id already stays as it is."""
        if vehicle_id not in self._numbers:
            number = draw(0, vehicle_id) % 2**32
            if re.fullmatch(r"0|[1-9][0-9]{0,9}", vehicle_id) and int(vehicle_id) < 2**32:
                number = int(vehicle_id)
            while number in self._taken:
                number = (number + 1) % 2**32
            self._taken.add(self._numbers.setdefault(vehicle_id, number))
        return self._numbers[vehicle_id]

    def fix(self, handle: int) -> list[int]:
        if self._version != self._world.pose_version:
            self._version, self._fixes = (
                self._world.pose_version,
                self.site.fixes(self._world.poses),
            )
        return self._fixes[handle]


class Station:
    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        self._all = vehicle.world.part(Stations)
        self.site = self._all.site
        self.id, self.type = self._all.number(vehicle.id), station_type(vehicle.type)
        self.gate, self.path = Gate(vehicle, self.site), PathHistory()
        self._sequence_number = 0

    @property
    def fix(self) -> list[int]:
        """Its latitude, longitude, altitude and heading."""
        return self._all.fix(self._vehicle.handle)

    @property
    def fix_time_ms(self) -> int:
        return self.site.time_ms(self._vehicle.world.poses_ns)

    @property
    def time_ms(self) -> int:
        return self.site.time_ms(now())

    def send(self, message: Message, kind: object, **more: Any) -> None:
        """`more` has fields of the Frame. Of the frames of one `kind`, only the newest waits."""
        latitude, longitude, _, heading = self.fix
        speed_mps = self._vehicle.pose().speed_mps
        speed = speed_of(speed_mps) * (-1 if speed_mps < 0 else 1)
        frame = Frame(
            Source(self.type, self.id, self.fix_time_ms, latitude, longitude, speed, heading),
            PORTS[type(message)],
            message,
            security_bytes=self.site.security_bytes,
            asn1=self.site.asn1,
            **more,
        )
        if frame.area:
            self._sequence_number = (self._sequence_number + 1) % 2**16
            frame = replace(frame, sequence_number=self._sequence_number)
        self.gate.send(frame, kind)
