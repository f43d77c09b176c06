"""The radio `80211p`. src/wifi simulates it."""

from __future__ import annotations

from dataclasses import dataclass

from .._model import Surroundings
from .._wifi import IEEE_80211P, WifiRadio
from ._compiled import CompiledModel, CompiledRadio


@dataclass(frozen=True)
class Ieee80211p(WifiRadio, CompiledModel):
    def open(self, around: Surroundings) -> CompiledRadio:
        keys = {"rate_mbps": self.rate_mbps, "queue_packets": self.queue_packets}
        return CompiledRadio(self, around, "Wifi", IEEE_80211P, keys, self.priority)
