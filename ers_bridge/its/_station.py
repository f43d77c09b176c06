"""A vehicle as an ITS station: its id, its place on earth, and the way out for its messages."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..core import draw, matches
from ..ers import now
from ..vehicles import Vehicle, WorldState
from ._earth import Earth
from ._gate import Gate
from ._geonet import Frame, Source
from ._messages import NO_SPEED, Message
from ._path import PathHistory
from ._site import Site
from ._station_types import STATION_TYPES, station_type
from ._uper import PORTS


def speed_of(speed_mps: float) -> int:
    return min(round(100 * abs(speed_mps)), NO_SPEED - 1)


class Stations:
    """What the stations of one run share. All positions of a step are converted together."""

    def __init__(self, world: WorldState) -> None:
        self.site, self._world = Site(**world.site), world
        self._numbers: dict[str, int] = {}
        self._taken: set[int] = set()
        self._fixes: list[list[int]] = []
        self._version = -1

    @cached_property
    def earth(self) -> Earth:
        return Earth(self.site, self._world.first_snapshot.poses)

    def type_of(self, vehicle: Vehicle) -> int:
        site = self.site
        for text, rules in ((vehicle.id, site.types_by_id), (vehicle.type, site.types_by_type)):
            for pattern, name in rules:
                if matches(text, [pattern]):
                    return STATION_TYPES[name]
        return station_type(vehicle.type, site.version)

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

    def fix(self, vehicle: Vehicle) -> list[int]:
        world = self._world
        if self._version != world.pose_version:
            self._version, self._fixes = world.pose_version, self.earth.fixes(world.poses)
        self.earth.check(vehicle.id, *world.poses[vehicle.handle, :2].tolist())
        return self._fixes[vehicle.handle]


class Station:
    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle = vehicle
        self.stations = vehicle.world.part(Stations)
        self.site = self.stations.site
        self.id, self.type = self.stations.number(vehicle.id), self.stations.type_of(vehicle)
        self.gate, self.path = Gate(vehicle, self.site), PathHistory()
        self._sequence_number = 0

    @property
    def fix(self) -> list[int]:
        """Its latitude, longitude, altitude and heading."""
        return self.stations.fix(self._vehicle)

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
