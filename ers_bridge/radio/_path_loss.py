"""The path-loss models. Each is made of straight lines over the logarithm of the distance."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..core import BridgeError
from ._settings import RadioSettings

_LIGHT_MPS = 299_792_458.0

Line = tuple[float, float]  # the loss in dB at 1 m, and for each further decade


class PathLoss(NamedTuple):
    near: Line
    far: Line
    breakpoint_m: float
    least: Line  # the loss is never below this
    nearest_m: float  # shorter distances count as this

    def range_m(self, loss_db: float) -> float:
        """Return the distance at which the loss is this."""
        near, far, least = (
            10 ** ((loss_db - start) / slope) for start, slope in (self.near, self.far, self.least)
        )
        return float(min(far if far > self.breakpoint_m else min(near, self.breakpoint_m), least))


def floor_dbm(settings: RadioSettings) -> float:
    """Return the mean power below which a signal is left out.

    It is too weak to matter as interference, and shadowing and fading hardly lift it to be sensed.
    """
    lift_db = 4 * settings.shadowing_db + (10 if settings.nakagami_m else 0)
    narrower_db = 7 * (settings.model == "ltev2x")  # a packet takes a fifth of the band
    return min(settings.noise_dbm - narrower_db - 10, settings.sensing_dbm - lift_db)


def path_loss(settings: RadioSettings) -> PathLoss:
    ghz, height = settings.frequency_ghz, settings.antenna_height_m
    wavelength = _LIGHT_MPS / (ghz * 1e9)
    # Friis (Proc. IRE, 1946), with isotropic antennas.
    free = (20 * math.log10(4 * math.pi / wavelength), 20.0)
    if settings.path_loss == "winner_b1":
        # WINNER+ B1 in line of sight, as Sepulcre et al. (IEEE TVT, 2022) use it.
        if (height := height - settings.environment_height_m) <= 0:
            raise BridgeError(
                "scenario", "radio.antenna_height_m must be more than radio.environment_height_m"
            )
        return PathLoss(
            (27 + 20 * math.log10(ghz), 22.7),
            (7.56 - 34.6 * math.log10(height) + 2.7 * math.log10(ghz), 40.0),
            4 * height**2 / wavelength,
            (46.4 + 20 * math.log10(ghz / 5), 20.0),
            3.0,
        )
    line, far, crossover = free, free, 0.0
    if settings.path_loss == "log_distance":
        # Rappaport, Wireless Communications, with free space up to the reference distance of 1 m.
        line = far = (free[0], 10 * settings.path_loss_exponent)
    elif settings.path_loss == "two_ray":
        # Rappaport's ground reflection, from the distance at which it meets free space.
        far, crossover = (-40 * math.log10(height), 40.0), 4 * math.pi * height**2 / wavelength
    return PathLoss(line, far, crossover, line, 1.0)
