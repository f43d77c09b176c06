"""What all stations of a run share: where on earth it is, when, and the keys under `its`."""

from __future__ import annotations

import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from ..core import BridgeError, SettingsTable, setting
from ._station_types import STATION_TYPES

_ITS_EPOCH_S = 1_072_915_200  # the start of 2004
_LEAP_SECONDS = (1_136_073_600, 1_230_768_000, 1_341_100_800, 1_435_708_800, 1_483_228_800)
_DEFAULT_START_NS = 1_767_225_600 * 10**9  # the start of 2026
_TYPES = {"type": "object", "additionalProperties": {"type": "string", "enum": [*STATION_TYPES]}}


@dataclass(frozen=True)
class ItsKeys(SettingsTable):
    dcc: str = setting("off", "Congestion control.", choices=("off", "reactive", "adaptive"))
    security_bytes: int = setting(
        0, "The size of the security envelope. Nothing is signed.", limits=(0, 2000)
    )
    start_utc: str = setting(
        "", "The date and time of simulated time 0; if none, the first source's, or else 2026."
    )
    asn1: str = setting(
        "", "A folder with ETSI's ASN.1 modules, for the bytes of CPMs.", is_path=True
    )
    station_type_by_type: Mapping[str, str] = setting(
        {}, "Station types by a vehicle's type or a pattern, such as {shuttle*: bus}.", shape=_TYPES
    )
    station_type_by_id: Mapping[str, str] = setting(
        {}, "The same by id or pattern. It comes first.", shape=_TYPES
    )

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
    # The radio's airtime. A recording that lacks one of these was made with its default.
    preamble_ns: int = 40_000
    header_bytes: int = 30
    rate_mbps: float = 6.0
    symbol_ns: int = 0
    buildings: Sequence[Any] = ()  # as Buildings.plain() gives them
    version: int = 1  # recordings of version 1 have only the fields above, and keep its results
    projection: str = ""
    in_degrees: bool = True  # whether positions may come from latitudes and longitudes
    # Patterns with their station types. JSON would not keep the order of a mapping.
    types_by_type: Sequence[Sequence[str]] = ()
    types_by_id: Sequence[Sequence[str]] = ()

    def time_ms(self, time_ns: int) -> int:
        return its_time_ms(self.start_ns + time_ns)
