"""A whole radio in one file: each packet takes a time to reach all within a radius."""

from dataclasses import dataclass

from ers_bridge.core import BridgeError, setting
from ers_bridge.radio import Airtime, RadioModel
from ers_bridge.radio.builtin import Ideal


@dataclass(frozen=True)
class Toy(RadioModel):
    base_station_type = "tower"
    airtime = Airtime(preamble_ns=0, header_bytes=0, rate_mbps=1)

    radius_m: float = setting(100.0, "How far it reaches.", limits=(1, 1000))
    mode: int = setting(
        1, "The milliseconds that a packet takes.", choices=(1, 2)
    )  # INET's is text
    notes: str = setting("", "A file.", is_path=True)

    @property
    def title(self):
        return f"A toy of {self.radius_m:g} m"

    def check(self, timestep):
        if timestep > 1:
            raise BridgeError("scenario", "timestep: the toy needs at most 1 s")

    def open(self, around):
        ideal = Ideal(range_m=self.radius_m, delay_s=self.mode / 1000)
        radio = ideal.open(around)
        radio.versions = {"toy": "1.0"}
        return radio
