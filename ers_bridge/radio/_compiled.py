"""The radios `80211p` and `ltev2x`. src/ simulates them, and docs/radios.md has the models."""

from __future__ import annotations

import importlib

import numpy as np

from ..channel import Buildings
from ..core import BridgeError
from ._defaults import SendDefaults
from ._path_loss import floor_dbm, path_loss
from ._seam import AIRED, ARRIVAL, BUSY_WINDOW_NS, LOSS, UNSENT, Outcomes, Turn, busy_rows
from ._settings import RadioSettings

# In 802.11p a packet waits at most 512 ms, and the queues are swept in each busy window.
_KEEP_S = 0.8


def why_not_compiled() -> str:
    """Return what to install if this install lacks the compiled module, or else nothing."""
    try:
        importlib.import_module("ers_bridge._native")
    except ImportError as error:
        return (
            f"it is compiled, and this install lacks it ({error}). Install a C++17 compiler and"
            " Python's headers (apt install g++ python3-dev), and then ers_bridge again with"
            " `pip install --force-reinstall --no-cache-dir .`"
        )
    return ""


class CompiledRadio:
    def __init__(self, settings: RadioSettings, timestep: float, buildings: Buildings) -> None:
        if reason := why_not_compiled():
            raise BridgeError(
                "radio", f"the radio {settings.model} cannot run: {reason}, or use --radio ideal"
            )
        from ers_bridge import _native

        self.timing = settings.timing(timestep, _KEEP_S, tells_losses=True)
        self._defaults = SendDefaults(settings)
        propagation = _native.Propagation(
            **path_loss(settings)._asdict(),
            shadowing_db=settings.shadowing_db,
            nakagami_m=settings.nakagami_m or 0,
            floor_dbm=floor_dbm(settings),
            buildings=buildings.plain(),
            wall_db=settings.wall_db,
            metre_db=settings.building_db_per_m,
        )
        common = {"sensing_dbm": settings.sensing_dbm, "noise_dbm": settings.noise_dbm}
        if settings.model == "ltev2x":
            self.native = _native.LteV2x(
                propagation,
                subchannels=settings.subchannels,
                reservation_ms=settings.reservation_ms,
                keep_probability=settings.keep_probability,
                **common,
            )
        else:
            self.native = _native.Ieee80211p(
                propagation,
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
            self.native.place(turn.stations.tobytes())
        for station, channels in turn.listening:
            self.native.listen(station, channels)
        if len(sends := self._defaults.filled(turn)):
            self.native.send(sends.tobytes())

    def _outcomes(self) -> Outcomes:
        return Outcomes(*map(np.frombuffer, self.native.take(), (AIRED, ARRIVAL, LOSS, UNSENT)))
