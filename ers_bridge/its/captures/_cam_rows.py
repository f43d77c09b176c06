"""Reads vehicles from a capture of CAMs."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from ...core import SourceError
from .._geonet import frame_of
from .._messages import (
    NO_ALTITUDE,
    NO_HEADING,
    NO_LATITUDE,
    NO_LENGTH,
    NO_LONGITUDE,
    NO_SPEED,
    NO_WIDTH,
    NO_YAW_RATE,
    Cam,
)
from .._site import its_time_ms
from .._station_types import STATION_TYPES
from .._uper import PORTS
from ._captured import Captured, captured_frames
from ._links import geonetworking_in

_TYPES = {number: name for name, number in STATION_TYPES.items() if number}
_TRUSTED_AGE_MS, _CLOCK_STEP_MS, _LEAP_SECONDS_MS = 1000, 2000, 5000


class _Sender:
    """Puts a station's own times, which have none of the radio's delay, on the capture's clock."""

    def __init__(self) -> None:
        self._behind_ms: int | None = None
        self._recent: deque[tuple[int, int, int]] = deque(maxlen=16)

    def time_ns(self, cam: Cam, captured_ns: int) -> int | None:
        """Return None for a position that it has told before, as on another interface."""
        age_ms = its_time_ms(captured_ns) - cam.generation_delta_time
        if self._behind_ms is None or abs(_signed(age_ms - self._behind_ms)) > _CLOCK_STEP_MS:
            usual = (0, _LEAP_SECONDS_MS)  # some senders leave the leap seconds out
            fitting = (ms for ms in usual if abs(_signed(age_ms - ms)) <= _TRUSTED_AGE_MS)
            self._behind_ms = next(fitting, age_ms)
            self._recent.clear()
        fix = cam.generation_delta_time, cam.latitude, cam.longitude
        if fix in self._recent:
            return None
        if self._recent and self._recent[-1][0] == cam.generation_delta_time:
            self._behind_ms = age_ms  # it moves, and its clock does not
        self._recent.append(fix)
        return (captured_ns // 10**6 - _signed(age_ms - self._behind_ms)) * 10**6


def _signed(milliseconds: int) -> int:
    """A CAM's time starts again every 65,536 ms."""
    return (milliseconds + 32_768) % 65_536 - 32_768


def cam_rows(path: Path, problems: dict[int, str]) -> Iterator[dict[str, Any]]:
    """Yield a row for each CAM, with the names of a table's columns.

    `problems` gets the reason for each frame that cannot be read, by its number.
    """
    senders: dict[int, _Sender] = defaultdict(_Sender)
    for number, captured in enumerate(captured_frames(path), 1):
        try:
            cam = _cam_in(captured)
        except ValueError as error:
            problems[number] = f"frame {number}: {error}"
            continue
        if cam and (time_ns := senders[cam.station_id].time_ns(cam, captured.unix_ns)) is not None:
            yield _row(cam, time_ns)
    if not senders:
        raise SourceError("; ".join(["it holds no CAM", *list(problems.values())[:1]]))


def _cam_in(captured: Captured) -> Cam | None:
    if captured.problem:
        raise ValueError(captured.problem)
    data = geonetworking_in(captured.link_type, captured.data)
    frame = None if data is None else frame_of(data)
    if frame and frame.port == PORTS[Cam] and isinstance(frame.message, Cam):
        return frame.message
    return None


def _row(cam: Cam, unix_ns: int) -> dict[str, Any]:
    def scaled(value: int, unavailable: int, digits: int) -> Decimal | None:
        return None if value == unavailable else Decimal(value).scaleb(-digits)

    speed = scaled(cam.speed, NO_SPEED, 2)
    return {
        "id": cam.station_id,
        "time_ns": unix_ns,
        "type": _TYPES.get(cam.station_type, ""),
        "status.status": -1 if cam.latitude == NO_LATITUDE or cam.longitude == NO_LONGITUDE else 0,
        "latitude": Decimal(cam.latitude).scaleb(-7),
        "longitude": Decimal(cam.longitude).scaleb(-7),
        "altitude": scaled(cam.altitude, NO_ALTITUDE, 2),
        "compass": scaled(cam.heading, NO_HEADING, 1),
        "speed": -speed if speed and cam.drive_direction == 1 else speed,
        "yaw_rate_degps": scaled(cam.yaw_rate, NO_YAW_RATE, 2),
        "length": scaled(cam.length, NO_LENGTH, 1),
        "width": scaled(cam.width, NO_WIDTH, 1),
    }
