"""IEEE 802.11: the keys that its radios share, and the parameter sets of src/wifi."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core import setting
from ._channel_radio import ChannelRadio
from ._model import Airtime

RATES_OF_P = (3, 4.5, 6, 9, 12, 18, 24, 27)


class ErrorCurve(NamedTuple):
    """Error rates at even steps, with straight lines between them. Beyond its ends it is flat."""

    first_db: float
    step_db: float
    rates: Sequence[float]


class AccessCategory(NamedTuple):
    aifsn: int
    cw_min: int
    cw_max: int


class WifiParameters(NamedTuple):
    bandwidth_mhz: float
    slot_ns: int
    sifs_ns: int
    cca_ns: int  # a station needs this long to notice a frame
    preamble_ns: int
    categories: Sequence[AccessCategory]  # from AC_BK to AC_VO
    header_bytes: int
    ack_bytes: int
    largest_payload_bytes: int
    basic_rates_mbps: Sequence[float]  # for acknowledgements, rising
    most_attempts: int
    lifetime_ns: int  # of a packet in its queue
    frame_errors: ErrorCurve  # against Eb/N0


# The times are from IEEE 802.11-2016, Table 17-21, and the categories from Table 9-138. The
# header and the errors are those of Sepulcre et al. (IEEE TVT, 2022).
IEEE_80211P = WifiParameters(
    bandwidth_mhz=10,
    slot_ns=13_000,
    sifs_ns=32_000,
    cca_ns=8_000,
    preamble_ns=40_000,
    categories=(
        AccessCategory(aifsn=9, cw_min=15, cw_max=1023),
        AccessCategory(aifsn=6, cw_min=15, cw_max=1023),
        AccessCategory(aifsn=3, cw_min=7, cw_max=15),
        AccessCategory(aifsn=2, cw_min=3, cw_max=7),
    ),
    header_bytes=30,
    ack_bytes=14,
    largest_payload_bytes=2304,
    basic_rates_mbps=(3, 6, 12),
    most_attempts=7,  # the default of dot11ShortRetryLimit
    lifetime_ns=512_000_000,  # the default of dot11EDCATableMSDULifetime
    frame_errors=ErrorCurve(first_db=5, step_db=5, rates=(1, 0.4, 0.015, 4e-3, 3e-3, 2e-3, 1e-3)),
)
# That of 802.11p at its default rate. A radio that cannot tell its own has this one.
NOMINAL_AIRTIME = Airtime(IEEE_80211P.preamble_ns, IEEE_80211P.header_bytes, 6.0)


@dataclass(frozen=True)
class WifiRadio(ChannelRadio):
    rate_mbps: float = setting(6.0, "The data rate.", choices=RATES_OF_P)
    priority: int = setting(
        0, "The user priority of a packet that has none; 0 is AC_BE.", limits=(0, 7)
    )
    queue_packets: int = setting(
        100, "The most packets that wait in one access category.", limits=(1, 100_000)
    )

    @property
    def name(self) -> str:
        return "802.11p"

    @property
    def title(self) -> str:
        return f"{self.name} at {self.power_dbm:g} dBm and {self.rate_mbps:g} Mbit/s"

    @property
    def airtime(self) -> Airtime:
        return NOMINAL_AIRTIME._replace(rate_mbps=self.rate_mbps)
