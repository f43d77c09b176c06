"""CAM, DENM and CPM as immutable values, in the units of ETSI TS 102 894-2.

Latitudes and longitudes are in 0.1 µ°, altitudes in cm, speeds in cm/s, sizes in dm, times in ms,
and headings in 0.1° clockwise from north. The bits that each `size` adds up are those of UPER.
"""

from __future__ import annotations

from typing import NamedTuple

# What stands for "unavailable".
NO_LATITUDE, NO_LONGITUDE, NO_ALTITUDE = 900_000_001, 1_800_000_001, 800_001
NO_HEADING, NO_SPEED, NO_LENGTH, NO_WIDTH, NO_DIMENSION = 3601, 16_383, 1023, 62, 256
NO_ACCELERATION, NO_CURVATURE, NO_YAW_RATE, NO_DELTA_ALTITUDE = 161, 1023, 32_767, 12_800

ROADSIDE_UNIT, PEDESTRIAN, CYCLIST = 15, 1, 2  # station types
VULNERABLE_TYPES = (PEDESTRIAN, CYCLIST, 3, 4)  # with mopeds and motorcycles
DEFAULT_VALIDITY_S = 600

_HEADER_BITS, _POSITION_BITS, _TIME_BITS = 48, 123, 42


class PathPoint(NamedTuple):
    """A point of a path history, relative to the one before. Its time is in 10 ms, backwards."""

    delta_latitude: int
    delta_longitude: int
    delta_altitude: int
    delta_time: int | None


class Cam(NamedTuple):
    """A cooperative awareness message, in the units of EN 302 637-2.

    `latitude` and `longitude` are in 0.1 microdegrees, `altitude` in cm, `heading` in 0.1°
    clockwise from north, `speed` in cm/s, and `length` and `width` in dm.
    """

    station_id: int
    generation_delta_time: int
    """The time of the position, modulo 65,536."""
    station_type: int
    latitude: int
    longitude: int
    altitude: int
    heading: int = NO_HEADING
    speed: int = NO_SPEED
    drive_direction: int = 2
    """0 is forward, 1 backward and 2 unavailable."""
    length: int = NO_LENGTH
    width: int = NO_WIDTH
    acceleration: int = NO_ACCELERATION
    """In 0.1 m/s²."""
    curvature: int = NO_CURVATURE
    """In 1 / 10,000 m, to the left."""
    yaw_rate: int = NO_YAW_RATE
    """In 0.01°/s, to the left."""
    path: tuple[PathPoint, ...] | None = None
    """None with no low-frequency container."""

    @property
    def size(self) -> int:
        """The length of its UPER encoding, in bytes."""
        motion = 2 if self.station_type == ROADSIDE_UNIT else 121
        low_frequency = 0 if self.path is None else 13 + _path_bits(self.path)
        return _bytes(_HEADER_BITS + 30 + _POSITION_BITS + motion + low_frequency)


class Denm(NamedTuple):
    """A decentralized environmental notification message: a warning. Its units are a `Cam`'s."""

    station_id: int
    originating_station_id: int
    sequence_number: int
    detection_time: int
    reference_time: int
    station_type: int
    latitude: int
    longitude: int
    altitude: int
    relevance_distance: int
    """0 to 7: under 50, 100, 200, 500 m, 1, 5 or 10 km, or more."""
    validity_s: int
    is_terminated: bool = False
    """If so, it has none of the following."""
    cause: int = 0
    sub_cause: int = 0
    heading: int = NO_HEADING
    speed: int = NO_SPEED
    path: tuple[PathPoint, ...] = ()

    @property
    def action(self) -> tuple[int, int]:
        """What all DENMs of one event have in common."""
        return self.originating_station_id, self.sequence_number

    @property
    def size(self) -> int:
        """The length of its UPER encoding, in bytes."""
        validity = 0 if self.validity_s == DEFAULT_VALIDITY_S else 17
        rest = 1 if self.is_terminated else 23 + 47 + _path_bits(self.path)
        return _bytes(_HEADER_BITS + 70 + 2 * _TIME_BITS + _POSITION_BITS + validity + rest)


class PerceivedObject(NamedTuple):
    """An object in a CPM, in cm from the sender. Angles are in 0.1° counter-clockwise from east."""

    object_id: int
    east: int
    north: int
    speed: int
    direction: int
    yaw: int
    length: int
    width: int
    age: int
    station_type: int


class Sensor(NamedTuple):
    """A CPM's sensor: its range in dm, and its opening angles, which are equal for 360°."""

    range: int
    start: int
    end: int


class Cpm(NamedTuple):
    """A collective perception message, with the objects that its sender's sensor sees."""

    station_id: int
    reference_time: int
    latitude: int
    longitude: int
    altitude: int
    heading: int | None
    """None for a roadside unit."""
    sensor: Sensor | None
    perceived: int
    """How many objects the sender sees, also those that are not included."""
    objects: tuple[PerceivedObject, ...]
    segment: tuple[int, int] | None = None
    """Its number from 1 on, and how many there are."""

    @property
    def size(self) -> int:
        """The length of its UPER encoding, in bytes."""
        containers = [2 if self.heading is None else 23]
        if self.sensor:
            containers.append(29 + (14 if self.sensor.start == self.sensor.end else 39))
        if self.objects:
            vulnerable = sum(seen.station_type in VULNERABLE_TYPES for seen in self.objects)
            containers.append(18 + 221 * len(self.objects) + 3 * vulnerable)
        wrapped = sum(4 + 8 * (n + (2 if n > 127 else 1)) for n in map(_bytes, containers))
        head = _HEADER_BITS + 7 + _TIME_BITS + _POSITION_BITS + (6 if self.segment else 0)
        return _bytes(head + wrapped)


Message = Cam | Denm | Cpm


def _path_bits(path: tuple[PathPoint, ...]) -> int:
    return 6 + sum(52 if point.delta_time is None else 69 for point in path)


def _bytes(bits: int) -> int:
    return (bits + 7) // 8
