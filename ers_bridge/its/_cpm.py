"""The collective perception service: ETSI TS 103 324."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass

from ..core import Pose
from ..ers import now, schedule_local_event, seconds
from ..vehicles import CHECK_NS, LONGEST_NS, Callback, Vehicle, has_changed
from ._cam import tenths
from ._messages import (
    CYCLIST,
    NO_DIMENSION,
    PEDESTRIAN,
    ROADSIDE_UNIT,
    Cpm,
    PerceivedObject,
    Sensor,
)
from ._sensor import Scene
from ._service import Service
from ._station import speed_of

_VULNERABLE_NS = seconds(0.5)
_MOST_SEGMENTS, _MOST_OBJECTS, _OLDEST_MS = 8, 255, 1500
_BYTES_OF_AN_OBJECT, _BYTES_BESIDE_THE_OBJECTS = 28, 100  # at most, with the frame's headers


@dataclass(slots=True)
class _Track:
    number: int
    first_ns: int
    pose: Pose
    station_type: int
    sent_pose: Pose | None = None
    sent_ns: int = 0


class CpmService(Service):
    """Tells of the vehicles that its sensor sees, also of those with no radio.

    What does not fit into `most_bytes` is cut into segments.
    """

    def __init__(
        self, range_m: float = 150, field_of_view_deg: float = 360, most_bytes: int = 870
    ) -> None:
        if not (0 < range_m <= 400 and 1 <= field_of_view_deg <= 360):
            raise ValueError(
                "range_m must be above 0 and up to 400, and field_of_view_deg 1 to 360"
            )
        room = most_bytes - _BYTES_BESIDE_THE_OBJECTS - self._station.site.security_bytes
        self._segment_objects = min(int(room // _BYTES_OF_AN_OBJECT), _MOST_OBJECTS)
        if self._segment_objects < 1:
            raise ValueError(f"most_bytes is {most_bytes}, which leaves no room for an object")
        self._range_m, self._view_rad = range_m, math.radians(field_of_view_deg)
        self._tracks: dict[Vehicle, _Track] = {}
        self._count = 0
        self._sensor_ns = -LONGEST_NS

    def on_spawn(self) -> None:
        self._timer = Callback(self._check)
        self._scene = self._vehicle.world.part(Scene)
        schedule_local_event(self.random.randrange(CHECK_NS), self._timer)

    def _check(self) -> None:
        interval_ns = min(max(self._station.gate.interval_ns, CHECK_NS), LONGEST_NS)
        schedule_local_event(interval_ns, self._timer)
        self._look()
        due = self._due()[: _MOST_SEGMENTS * self._segment_objects]
        is_sensor_due = now() + interval_ns - self._sensor_ns > LONGEST_NS
        if due or is_sensor_due:
            self._send(due, has_sensor=is_sensor_due)

    def _look(self) -> None:
        before, self._tracks = self._tracks, {}
        for vehicle, row in self._scene.seen_by(self._vehicle, self._range_m, self._view_rad):
            pose = Pose._make(row.tolist())
            if not (track := before.get(vehicle)):
                self._count = (self._count + 1) % 2**16
                track = _Track(self._count, now(), pose, self._station.stations.type_of(vehicle))
            track.pose, self._tracks[vehicle] = pose, track

    def _due(self) -> list[Vehicle]:
        """Choose the objects (6.1.2.3): pedestrians and cyclists by time, others as for a CAM."""
        time_ns, vulnerable, due = now(), [], []
        for vehicle, track in self._tracks.items():
            if track.station_type in (PEDESTRIAN, CYCLIST):
                vulnerable.append(vehicle)
            elif (
                not track.sent_pose
                or time_ns - track.sent_ns >= LONGEST_NS
                or has_changed(track.pose, track.sent_pose)
            ):
                due.append(vehicle)
        times = [self._tracks[user].sent_ns for user in vulnerable if self._tracks[user].sent_pose]
        are_due = time_ns - min(times, default=time_ns) >= _VULNERABLE_NS
        return [user for user in vulnerable if are_due or not self._tracks[user].sent_pose] + due

    def _send(self, due: list[Vehicle], *, has_sensor: bool) -> None:
        station, pose, sensor = self._station, self.pose, None
        latitude, longitude, altitude, heading = station.fix
        # A CPM's axes are the earth's east and north, which a map's x and y are only near to.
        _, _, turn = station.stations.earth.locate(latitude, longitude)
        if has_sensor:
            yaw, half = pose.yaw - turn, self._view_rad / 2
            edges = (_angle(yaw - half), _angle(yaw + half)) if half < math.pi else (0, 0)
            sensor, self._sensor_ns = Sensor(round(10 * self._range_m), *edges), now()
        size = self._segment_objects
        parts = [due[at : at + size] for at in range(0, len(due) or 1, size)]
        for number, part in enumerate(parts, 1):
            cpm = Cpm(
                station_id=station.id,
                reference_time=station.fix_time_ms,
                latitude=latitude,
                longitude=longitude,
                altitude=altitude,
                heading=None if station.type == ROADSIDE_UNIT else heading,
                sensor=sensor if number == 1 else None,
                perceived=min(len(self._tracks), _MOST_OBJECTS) if part else 0,
                objects=tuple(self._include(vehicle, pose, turn) for vehicle in part),
                segment=(number, len(parts)) if len(parts) > 1 else None,
            )
            station.send(cpm, (Cpm, number), subjects=tuple(vehicle.id for vehicle in part))

    def _include(self, vehicle: Vehicle, own: Pose, turn: float) -> PerceivedObject:
        track = self._tracks[vehicle]
        track.sent_pose, track.sent_ns = (pose := track.pose), now()
        offset = complex(pose.x - own.x, pose.y - own.y) * cmath.rect(1, -turn)
        return PerceivedObject(
            track.number,
            round(100 * offset.real),
            round(100 * offset.imag),
            speed_of(pose.speed_mps),
            _angle(pose.yaw - turn + (math.pi if pose.speed_mps < 0 else 0)),
            _angle(pose.yaw - turn),
            tenths(vehicle.size[0], NO_DIMENSION),
            tenths(vehicle.size[1], NO_DIMENSION),
            min((now() - track.first_ns) // 10**6, _OLDEST_MS),
            track.station_type,
        )


def _angle(radians: float) -> int:
    return round(10 * math.degrees(radians)) % 3600
