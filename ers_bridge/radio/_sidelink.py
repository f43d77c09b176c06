"""The parameter sets of src/sidelink: one for each layout of slots and subchannels."""

from __future__ import annotations

from typing import NamedTuple

from ._wifi import ErrorCurve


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
