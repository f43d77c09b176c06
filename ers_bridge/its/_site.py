"""What all stations of a run share: where on earth it is, when, and the keys under `its`."""

from __future__ import annotations

import bisect
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

import numpy as np

from ..core import BridgeError, Floats, SettingsTable, setting
from ._messages import NO_ALTITUDE

_ITS_EPOCH_S = 1_072_915_200  # the start of 2004
_LEAP_SECONDS = (1_136_073_600, 1_230_768_000, 1_341_100_800, 1_435_708_800, 1_483_228_800)
_DEFAULT_START_NS = 1_767_225_600 * 10**9  # the start of 2026


@dataclass(frozen=True)
class ItsKeys(SettingsTable):
    dcc: str = setting("off", "Congestion control.", choices=("off", "reactive", "adaptive"))
    security_bytes: int = setting(
        0, "The size of the security envelope. Nothing is signed.", limits=(0, 2000)
    )
    start_utc: str = setting(
        "", "The date and time of simulated time 0; if none, the first source's, or else 2026."
    )
    asn1: str = setting("", "A folder with ETSI's ASN.1 modules, for the bytes of CPMs.")

    def start_ns(self, stamp_ns: int) -> int:
        """`stamp_ns` is the first source's first stamp, which may be no date."""
        if not self.start_utc:
            return stamp_ns if stamp_ns > _ITS_EPOCH_S * 10**9 else _DEFAULT_START_NS
        from dateutil.parser import isoparse

        try:
            moment: datetime = isoparse(self.start_utc)
        except ValueError:
            moment = datetime.min
        if not 2004 <= moment.year < 2100:
            raise BridgeError(
                "scenario", "its.start_utc must be from 2004 to 2099, as in 2026-01-31T12:00:00"
            )
        return round(moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp() * 1e6) * 1000


def its_time_ms(unix_ns: int) -> int:
    """Return a TimestampIts, which counts leap seconds too."""
    leaps = bisect.bisect_right(_LEAP_SECONDS, unix_ns // 10**9)
    return unix_ns // 10**6 + (leaps - _ITS_EPOCH_S) * 1000


@dataclass(frozen=True, eq=False)
class Site:
    """It is made of plain values, so that a recording can hold it."""

    origin: str = ""  # the world's zero, as latitude,longitude[,altitude]
    start_ns: int = _DEFAULT_START_NS
    dcc: str = "off"
    security_bytes: int = 0
    asn1: str = ""
    rate_mbps: float = 6.0
    buildings: Sequence[Sequence[Sequence[float]]] = ()

    @functools.cached_property
    def _origin(self) -> tuple[float, ...]:
        return tuple(map(float, self.origin.split(","))) if self.origin else (0.0, 0.0)

    def time_ms(self, time_ns: int) -> int:
        return its_time_ms(self.start_ns + time_ns)

    def fixes(self, poses: Floats) -> list[list[int]]:
        """Return each pose's latitude, longitude, altitude and heading, in the messages' units."""
        import pymap3d

        origin = (*self._origin, 0.0)[:3]
        with np.errstate(all="ignore"):
            found: Any = pymap3d.enu2geodetic(*poses.T[:3], *origin)
            latitude, longitude, altitude = (np.reshape(one, -1) for one in found)
            # Away from the origin, north is no longer along the world's y.
            turn = ((longitude - origin[1] + 180) % 360 - 180) * np.sin(np.radians(latitude))
            heading = np.rint(10 * (90 - np.degrees(poses[:, 3]) + turn)) % 3600
            altitude = np.clip(100 * altitude, -100_000, NO_ALTITUDE - 1)
            if len(self._origin) < 3:
                altitude[:] = NO_ALTITUDE
            table = np.column_stack([latitude * 1e7, longitude * 1e7, altitude, heading])
            rows: list[list[int]] = np.rint(np.nan_to_num(table)).astype(np.int64).tolist()
        return rows

    def place_of(self, latitude: int, longitude: int) -> tuple[float, float]:
        """Return the world's x and y."""
        return _place(latitude, longitude, (*self._origin, 0.0)[:3])


@functools.lru_cache(4096)
def _place(latitude: int, longitude: int, origin: tuple[float, ...]) -> tuple[float, float]:
    import pymap3d

    east, north, _ = pymap3d.geodetic2enu(latitude / 1e7, longitude / 1e7, origin[2], *origin)
    return float(east), float(north)
