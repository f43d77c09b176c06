"""The radios `80211p` and `ltev2x`. src/ simulates them, and docs/models has the models."""

from __future__ import annotations

import numpy as np

from ..channel import Buildings, Channel, why_not_compiled
from ..core import BridgeError
from ._defaults import SendDefaults
from ._seam import AIRED, ARRIVAL, BUSY_WINDOW_NS, LOSS, UNSENT, Outcomes, Turn, busy_rows
from ._settings import RadioSettings
from ._sidelink import LTE_V2X
from ._wifi import IEEE_80211P

# In 802.11p a packet waits at most 512 ms, and the queues are swept in each busy window.
_KEEP_S = 0.8


class CompiledRadio:
    def __init__(self, settings: RadioSettings, timestep: float, buildings: Buildings) -> None:
        if reason := why_not_compiled():
            raise BridgeError(
                "radio", f"the radio {settings.model} cannot run: {reason}, or use --radio ideal"
            )
        from ers_bridge import _native

        self.timing = settings.timing(timestep, _KEEP_S, tells_losses=True)
        self._defaults = SendDefaults(settings)
        self._channel = Channel(settings, settings.frequency_ghz, settings.floor_dbm, buildings)
        common = {"sensing_dbm": settings.sensing_dbm, "noise_dbm": settings.noise_dbm}
        if settings.model == "ltev2x":
            self.native = _native.Sidelink(
                self._channel.native,
                LTE_V2X[settings.subchannels],
                reservation_ms=settings.reservation_ms,
                keep_probability=settings.keep_probability,
                **common,
            )
        else:
            self.native = _native.Wifi(
                self._channel.native,
                IEEE_80211P,
                rate_mbps=settings.rate_mbps,
                queue_packets=settings.queue_packets,
                **common,
            )

    def run(self, turn: Turn) -> tuple[int, Outcomes]:
        self._accept(turn)
        time_ns = self.native.run(turn.until_ns, self.timing.stack_delay_ns)
        if time_ns % BUSY_WINDOW_NS:
            return time_ns, self._outcomes()
        ratios = np.frombuffer(self.native.end_window(time_ns), np.int64) / BUSY_WINDOW_NS
        return time_ns, self._outcomes()._replace(busy=busy_rows(time_ns, ratios))

    def finish(self, turn: Turn) -> Outcomes:
        self._accept(turn)
        self.native.finish()
        return self._outcomes()

    def _accept(self, turn: Turn) -> None:
        if turn.stations is not None:
            self._channel.place(turn.stations, turn.vehicles)
            self.native.place(turn.stations.tobytes())
        for station, topics in turn.listening:
            self.native.listen(station, topics)
        if len(sends := self._defaults.filled(turn)):
            self.native.send(sends.tobytes())

    def _outcomes(self) -> Outcomes:
        return Outcomes(*map(np.frombuffer, self.native.take(), (AIRED, ARRIVAL, LOSS, UNSENT)))
