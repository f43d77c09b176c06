"""Writes frames as a capture for Wireshark, and reads vehicles from a capture of CAMs."""

from __future__ import annotations

import gzip
import io
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..core import SourceError, require_package, writing
from ._geonet import Frame, frame_of, mac_of
from ._messages import (
    NO_ALTITUDE,
    NO_HEADING,
    NO_LATITUDE,
    NO_LENGTH,
    NO_SPEED,
    NO_WIDTH,
    NO_YAW_RATE,
    Cam,
)
from ._site import its_time_ms
from ._uper import PORTS

_ETHER_TYPE = b"\x89\x47"
_SNAP = b"\xaa\xaa\3\0\0\0" + _ETHER_TYPE
# Where the EtherType is and the frame starts, in Ethernet and in Linux's two cooked captures.
_OFFSETS = {1: (12, 14), 113: (14, 16), 276: (0, 20)}
_WIRELESS = (105, 127, 192)  # 802.11: bare, with radiotap, and with PPI
_TYPES = (
    *("", "pedestrian", "bicycle", "moped", "motorcycle", "car", "bus", "van", "truck", "trailer"),
    *("emergency", "tram", "", "", "", "rsu"),
)
# A CAM's own time is trusted if it is about that of the capture.
_EARLIEST_MS, _LATEST_MS = -2000, 5000


class Capture:
    """Frames wait in memory until flush(), so that a run can write any number of captures."""

    def __init__(self, path: Path) -> None:
        require_package("a capture", "dpkt")
        import dpkt

        self._path, self._buffer = path, io.BytesIO()
        self._writer = dpkt.pcap.Writer(self._buffer, 65_535, nano=True)

    def add(self, unix_ns: int, sender_id: int, frame: Frame) -> None:
        data = b"\xff" * 6 + mac_of(sender_id) + _ETHER_TYPE + frame.headed()
        self._writer.writepkt_time(data, Decimal(unix_ns).scaleb(-9))

    def flush(self) -> None:
        if data := self._buffer.getvalue():
            with writing("capture", self._path):
                self._path.parent.mkdir(exist_ok=True)
                with self._path.open("ab") as file:
                    file.write(data)
            self._buffer.seek(0)
            self._buffer.truncate()


def cam_rows(path: Path) -> Iterator[dict[str, Any]]:
    """Yield a row for each CAM, with the names of a table's columns."""
    for number, (unix_ns, data) in enumerate(_frames(path), 1):
        try:
            frame = data and frame_of(data)
            if frame and frame.port == PORTS[Cam] and isinstance(frame.message, Cam):
                yield _row(frame.message, unix_ns)
            elif data is None:
                raise ValueError("the capture is cut off")
        except ValueError as error:
            yield {"problem": f"frame {number}: {error}"}


def _frames(path: Path) -> Iterator[tuple[int, bytes | None]]:
    """Yield each frame's time and its GeoNetworking, which is empty if it has none."""
    require_package("reading a capture", "dpkt")
    import dpkt

    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        try:
            reader = dpkt.pcap.UniversalReader(file)
        except (ValueError, dpkt.Error) as error:
            raise SourceError(f"cannot read it as a capture: {error}") from None
        if (link := reader.datalink()) not in (*_OFFSETS, *_WIRELESS):
            raise SourceError(f"its link type is {link}, which is neither Ethernet nor 802.11")
        try:
            for seconds, data in reader:
                at, start = _OFFSETS.get(link, (data.find(_SNAP) + 6, data.find(_SNAP) + 8))
                if data[at : at + 2] == b"\x81\0":  # a VLAN's tag
                    at, start = at + 4, start + 4
                is_ours = data[at : at + 2] == _ETHER_TYPE
                yield round(Decimal(seconds) * 10**6) * 1000, data[start:] * is_ours
        except dpkt.Error:
            yield 0, None


def _row(cam: Cam, unix_ns: int) -> dict[str, Any]:
    age_ms = (its_time_ms(unix_ns) - cam.generation_delta_time - _EARLIEST_MS) % 65_536
    if (age_ms := age_ms + _EARLIEST_MS) <= _LATEST_MS:
        unix_ns = (unix_ns // 10**6 - age_ms) * 10**6

    def scaled(value: int, unavailable: int, digits: int) -> Decimal | None:
        return None if value == unavailable else Decimal(value).scaleb(-digits)

    speed = scaled(cam.speed, NO_SPEED, 2)
    return {
        "id": cam.station_id,
        "time_ns": unix_ns,
        "type": _TYPES[cam.station_type] if cam.station_type < len(_TYPES) else "",
        "status.status": -(cam.latitude == NO_LATITUDE),
        "latitude": Decimal(cam.latitude).scaleb(-7),
        "longitude": Decimal(cam.longitude).scaleb(-7),
        "altitude": scaled(cam.altitude, NO_ALTITUDE, 2),
        "compass": scaled(cam.heading, NO_HEADING, 1),
        "speed": -speed if speed and cam.drive_direction == 1 else speed,
        "yaw_rate_degps": scaled(cam.yaw_rate, NO_YAW_RATE, 2),
        "length": scaled(cam.length, NO_LENGTH, 1),
        "width": scaled(cam.width, NO_WIDTH, 1),
    }
