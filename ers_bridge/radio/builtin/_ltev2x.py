"""The radio `ltev2x`. src/sidelink simulates it, with a parameter set for each layout."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from ...core import setting
from .._model import Surroundings
from .._wifi import ErrorCurve
from ._compiled import PAPERS_CHANNEL, CompiledModel, CompiledRadio


class SidelinkParameters(NamedTuple):
    slots_per_ms: int
    symbols: int  # in a slot
    guard_symbols: int
    resource_blocks: int
    subchannels: int
    control_blocks: int  # for a packet's SCI
    packet_blocks: int  # a packet takes at least these
    packet_bytes: int  # and they hold this much
    sensing_ms: int
    selection_ms: int  # the longest selection window
    block_errors: ErrorCurve  # against the SINR
    clear_sinr: float  # a ratio, above which clear_error_rate holds in place of the curve
    clear_error_rate: float


# The packets and the errors are those of Gonzalez-Martin et al. (IEEE TVT, 2019).
_FOUR = SidelinkParameters(
    slots_per_ms=1,
    symbols=14,
    guard_symbols=1,  # TS 36.211, 9.2.5
    resource_blocks=50,  # in 10 MHz
    subchannels=4,
    control_blocks=2,
    packet_blocks=10,
    packet_bytes=190,
    sensing_ms=1000,  # TS 36.213, 14.1.1.6
    selection_ms=100,
    block_errors=ErrorCurve(
        first_db=-2, step_db=2, rates=(1, 1, 0.9, 0.7, 0.4, 0.13, 0.045, 0.017, 0.007, 0.001)
    ),
    clear_sinr=100,
    clear_error_rate=1e-4,
)
_TWO = _FOUR._replace(
    subchannels=2,
    packet_blocks=12,
    block_errors=ErrorCurve(
        first_db=-2, step_db=2, rates=(1, 0.9, 0.7, 0.3, 0.09, 0.02, 0.002, 0.001)
    ),
)
LTE_V2X = {layout.subchannels: layout for layout in (_TWO, _FOUR)}


@dataclass(frozen=True)
class LteV2x(CompiledModel):
    name = "LTE-V2X"
    defaults: ClassVar = {"sensing_dbm": -90.5, "frequency_ghz": 5.91}
    presets: ClassVar = {"gonzalez2019": {**PAPERS_CHANNEL, "environment_height_m": 0.0}}

    subchannels: int = setting(4, "How many share the 10 MHz.", choices=tuple(LTE_V2X))
    reservation_ms: int = setting(
        0,
        "The reservation interval; with 0, it is 20, 50 or 100, as fits each station's packets.",
        choices=(0, 20, 50, *range(100, 1001, 100)),
    )
    keep_probability: float = setting(
        0.0, "The chance that a reservation is renewed.", limits=(0, 0.8)
    )

    @property
    def title(self) -> str:
        return f"{self.name} at {self.power_dbm:g} dBm, with {self.subchannels} subchannels"

    @property
    def packet_noise_dbm(self) -> float:
        return self.noise_dbm - 7  # a packet takes a fifth of the band

    @property
    def warm_up_s(self) -> float:
        """A second of sensing, and the mean life of the reservations that were made without it."""
        life_s = 10 * max(self.reservation_ms, 100) / 1000 / (1 - self.keep_probability)
        return round(1 + life_s, 1)

    def open(self, around: Surroundings) -> CompiledRadio:
        keys = {"reservation_ms": self.reservation_ms, "keep_probability": self.keep_probability}
        return CompiledRadio(self, around, "Sidelink", LTE_V2X[self.subchannels], keys)
