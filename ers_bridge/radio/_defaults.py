"""Gives each packet that has none the power of its sender, and the radio's priority."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..core import Table, matches, with_room
from ._seam import Turn
from ._settings import RadioSettings


class SendDefaults:
    def __init__(self, settings: RadioSettings) -> None:
        self._settings = settings
        self._powers_dbm = np.zeros(0)  # by station

    def filled(self, turn: Turn) -> Table:
        """Return the turn's sends. Call it for every turn, since it notes who joins."""
        settings = self._settings
        for station, name, kind in turn.joined:
            self._powers_dbm = with_room(self._powers_dbm, station + 1)
            by_type = _first_match(settings.power_by_type, kind, settings.power_dbm)
            self._powers_dbm[station] = _first_match(settings.power_by_id, name, by_type)
        if not len(turn.sends):
            return turn.sends
        sends = turn.sends.copy()
        powers, priorities = sends["power_dbm"], sends["priority"]
        np.copyto(powers, self._powers_dbm[sends["sender"]], where=np.isnan(powers))
        priorities[priorities < 0] = settings.priority
        return sends


def _first_match(powers: Mapping[str, float], name: str, otherwise: float) -> float:
    found = (power for pattern, power in powers.items() if matches(name, [pattern]))
    return powers[name] if name in powers else next(found, otherwise)
