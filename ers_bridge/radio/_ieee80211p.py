"""The radio `80211p`. src/ieee80211p.cc simulates it, and docs/radios.md describes the model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ..core import BridgeError, Floats, matches, with_room
from ._path_loss import path_loss
from ._seam import AIRED, ARRIVAL, BUSY_WINDOW_NS, LOSS, UNSENT, Outcomes, Turn, busy_rows
from ._settings import RadioSettings

# A packet waits at most 512 ms in its queue, and the queues are swept in each busy window.
_KEEP_S = 0.8


class Ieee80211pRadio:
    def __init__(
        self, settings: RadioSettings, timestep: float, buildings: Sequence[Floats]
    ) -> None:
        try:
            from ers_bridge import _native
        except ImportError as error:
            raise BridgeError(
                "radio",
                f"the radio 80211p is compiled, and this install lacks it ({error}). Install a"
                " C++17 compiler and Python's headers (apt install g++ python3-dev), and then"
                " ers_bridge again, with `pip install --force-reinstall --no-cache-dir .`. Or use"
                " --radio ideal",
            ) from None
        self.timing = settings.timing(timestep, _KEEP_S, tells_losses=True)
        self._settings = settings
        self._powers_dbm = np.zeros(0)  # by station
        # A signal is left out if it is too weak to matter as interference, and shadowing and
        # fading can hardly lift it to the sensing threshold.
        lift_db = 4 * settings.shadowing_db + (10 if settings.nakagami_m else 0)
        propagation = _native.Propagation(
            **path_loss(settings)._asdict(),
            shadowing_db=settings.shadowing_db,
            nakagami_m=settings.nakagami_m or 0,
            floor_dbm=min(settings.noise_dbm - 10, settings.sensing_dbm - lift_db),
            buildings=[outline.tolist() for outline in buildings],
            wall_db=settings.wall_db,
            metre_db=settings.building_db_per_m,
        )
        self.native = _native.Ieee80211p(
            propagation,
            rate_mbps=settings.rate_mbps,
            sensing_dbm=settings.sensing_dbm,
            noise_dbm=settings.noise_dbm,
            queue_packets=settings.queue_packets,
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
        settings = self._settings
        for station, name, kind in turn.joined:
            self._powers_dbm = with_room(self._powers_dbm, station + 1)
            by_type = _first_match(settings.power_by_type, kind, settings.power_dbm)
            self._powers_dbm[station] = _first_match(settings.power_by_id, name, by_type)
        if turn.stations is not None:
            self.native.place(turn.stations.tobytes())
        for station, channels in turn.listening:
            self.native.listen(station, channels)
        if len(turn.sends):
            sends = turn.sends.copy()
            powers, priorities = sends["power_dbm"], sends["priority"]
            np.copyto(powers, self._powers_dbm[sends["sender"]], where=np.isnan(powers))
            priorities[priorities < 0] = settings.priority
            self.native.send(sends.tobytes())

    def _outcomes(self) -> Outcomes:
        return Outcomes(*map(np.frombuffer, self.native.take(), (AIRED, ARRIVAL, LOSS, UNSENT)))


def _first_match(powers: Mapping[str, float], name: str, otherwise: float) -> float:
    found = (power for pattern, power in powers.items() if matches(name, [pattern]))
    return powers[name] if name in powers else next(found, otherwise)
