"""The keys under `radio` in a scenario. The group of each names the models that honour it."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..channel import ChannelSettings
from ..core import BridgeError, Setting, SettingsTable, setting
from ..ers import seconds
from ._seam import Timing

MODELS = ("80211p", "ltev2x", "ideal", "veins", "inet", "simu5g", "external")
POWER_LIMITS_DBM = (-100.0, 60.0)

_ALL = " ".join(MODELS)
_WIFI = "80211p veins inet"
_CHANNEL = f"{_WIFI} ltev2x"
_MODELS_OF_GROUP = {"channel": _CHANNEL, "obstacles": "80211p veins ltev2x"}
_OMNETPP = "veins inet simu5g"
_RATES_OF_P, _RATES_OF_G = (3, 4.5, 6, 9, 12, 18, 24, 27), (6, 9, 12, 18, 24, 36, 48, 54)
_DEFAULTS_OF_G = {"power_dbm": 20.0, "rate_mbps": 24.0, "frequency_ghz": 2.412}
# Where the default of a radio, or of a mode, is not that of 80211p.
_DEFAULTS_OF = {
    "ltev2x": {"sensing_dbm": -90.5, "frequency_ghz": 5.91, "environment_height_m": 0.0},
    "simu5g": {"frequency_ghz": 2.0},
    "aodv": _DEFAULTS_OF_G,
    "ap": _DEFAULTS_OF_G,
}
_POWERS = {
    "type": "object",
    "additionalProperties": {
        "type": "number",
        "minimum": POWER_LIMITS_DBM[0],
        "maximum": POWER_LIMITS_DBM[1],
    },
}
# These keys are honoured only by some of INET's modes.
_MODES_OF = {"power_by_type": ("ocb",), "power_by_id": ("ocb",), "server_delay_s": ("ap",)}


@dataclass(frozen=True)
class _CommonKeys(SettingsTable):
    model: str = setting("80211p", "The radio.", _ALL, choices=MODELS)
    stack_delay_s: float = setting(
        0.001, "The time from a packet's making until its radio has it.", _ALL, limits=(0, 60)
    )
    edge_spread_s: float | None = setting(
        None,
        "Packets made exactly at a step are spread over this time; if none, over the timestep.",
        _ALL,
        limits=(0, 3600),
    )


@dataclass(frozen=True)
class RadioSettings(ChannelSettings, _CommonKeys):
    """The defaults are the settings of the papers that docs/models/validation.md compares with."""

    range_m: float = setting(
        500.0, "A broadcast is for all within this distance.", "ideal simu5g", limits=(0, 1e9)
    )
    delay_s: float = setting(0.001, "The time that a packet takes.", "ideal", limits=(0, 10))
    loss: float = setting(0.0, "The chance that a receiver misses it.", "ideal", limits=(0, 1))

    power_dbm: float = setting(
        23.0, "The transmit power.", f"{_CHANNEL} simu5g", limits=POWER_LIMITS_DBM
    )
    power_by_type: Mapping[str, float] = setting(
        {}, "Other powers by type or pattern, such as {rsu: 33}.", _CHANNEL, shape=_POWERS
    )
    power_by_id: Mapping[str, float] = setting(
        {}, "Other powers by id or pattern. These win over types.", _CHANNEL, shape=_POWERS
    )
    rate_mbps: float = setting(
        6.0, "The data rate.", _WIFI, choices=sorted({*_RATES_OF_P, *_RATES_OF_G})
    )
    priority: int = setting(
        0, "The user priority of a packet that has none; 0 is AC_BE.", _WIFI, limits=(0, 7)
    )
    queue_packets: int = setting(
        100, "The most packets that wait in one access category.", _WIFI, limits=(1, 100_000)
    )
    sensing_dbm: float = setting(
        -85.0, "A weaker frame is neither sensed nor received.", _CHANNEL, limits=(-120, 0)
    )
    noise_dbm: float = setting(-95.0, "The noise in 10 MHz.", _CHANNEL, limits=(-120, 0))
    frequency_ghz: float = setting(
        5.89, "The carrier frequency.", f"{_CHANNEL} simu5g", limits=(0.1, 100)
    )

    subchannels: int = setting(4, "How many share the 10 MHz.", "ltev2x", choices=(2, 4))
    reservation_ms: int = setting(
        0,
        "The reservation interval; with 0, it is 20, 50 or 100, as fits each station's packets.",
        "ltev2x",
        choices=(0, 20, 50, *range(100, 1001, 100)),
    )
    keep_probability: float = setting(
        0.0, "The chance that a reservation is renewed.", "ltev2x", limits=(0, 0.8)
    )

    mode: str = setting(
        "ocb",
        "802.11p outside a BSS, Wi-Fi ad hoc with AODV, or Wi-Fi through access points.",
        "inet",
        choices=("ocb", "aodv", "ap"),
    )
    server_delay_s: float = setting(
        0.005, "The delay of the server's cable, one way.", "inet simu5g", limits=(0, 2)
    )
    gnb_power_dbm: float = setting(
        46.0, "The transmit power of a base station.", "simu5g", limits=POWER_LIMITS_DBM
    )
    resource_blocks: int = setting(
        50, "How many a cell has in each direction.", "simu5g", limits=(1, 275)
    )
    numerology: int = setting(0, "A slot takes 1 ms / 2^this.", "simu5g", limits=(0, 4))

    ini: Sequence[str] = setting([], "Further lines of omnetpp.ini. They win over ours.", _OMNETPP)
    network: str = setting("", "The NED network; if none, ours.", _OMNETPP)
    ned_path: Sequence[str] = setting([], "Folders with NED files of your own.", _OMNETPP)
    libraries: Sequence[str] = setting([], "Libraries with modules of your own.", _OMNETPP)
    command: Sequence[str] = setting([], "Your simulator's program and its arguments.", "external")

    @classmethod
    @functools.cache
    def rows(cls) -> dict[str, Setting]:
        return {
            name: replace(row, where=_MODELS_OF_GROUP.get(row.where, row.where))
            for name, row in super().rows().items()
        }

    def __post_init__(self) -> None:
        variant = self.mode if self.model == "inet" else self.model
        for name, default in _DEFAULTS_OF.get(variant, {}).items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, default)
        super().__post_init__()
        name, rates = ("802.11g", _RATES_OF_G) if self.is_wifi else ("802.11p", _RATES_OF_P)
        if self.rate_mbps not in rates and not self.why_unused("rate_mbps"):
            listed = ", ".join(map(str, rates))
            raise BridgeError("scenario", f"radio.rate_mbps: the rates of {name} are {listed}")

    @property
    def is_wifi(self) -> bool:
        """Whether it is 802.11g, and not 802.11p."""
        return self.model == "inet" and self.mode != "ocb"

    @property
    def base_station_type(self) -> str | None:
        """The type of the fixed units that are its base stations. With them comes a server."""
        if self.model == "simu5g":
            return "gnb"
        return "ap" if (self.model, self.mode) == ("inet", "ap") else None

    @property
    def floor_dbm(self) -> float:
        """The mean power below which a signal is left out.

        It is too weak to matter as interference, and is hardly ever sensed.
        """
        # A packet on the sidelink takes a fifth of the band, and so meets a fifth of the noise.
        noise_dbm = self.noise_dbm - 7 if self.model == "ltev2x" else self.noise_dbm
        return min(noise_dbm - 10, self.sensing_dbm - self.headroom_db)

    def why_unused(self, key: str) -> str | None:
        """Return why this radio cannot honour a key, or None if it does."""
        models = self.rows()[key].where.split()
        if self.model not in models:
            return f"the radio {self.model} cannot honour it; it is for {' and '.join(models)}"
        if self.model == "inet" and self.mode not in (modes := _MODES_OF.get(key, (self.mode,))):
            return f"the mode {self.mode} cannot honour it; it is for {' and '.join(modes)}"
        return super().why_unused(key)

    def timing(self, timestep: float, keep_s: float, *, tells_losses: bool) -> Timing:
        spread_s = timestep if self.edge_spread_s is None else self.edge_spread_s
        delay_ns, spread_ns, keep_ns = map(seconds, (self.stack_delay_s, spread_s, keep_s))
        return Timing(delay_ns, spread_ns, keep_ns, tells_losses)
