"""The cost of the radio 80211p: for each signal, against the town's size, and over a long run."""

from __future__ import annotations

import math
import resource
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from ers_bridge import study
from ers_bridge.core import tune_gc
from ers_bridge.radio import Outcomes, Turn
from ers_bridge.radio.builtin._compiled import CompiledRadio
from ers_bridge.vehicles import Behaviour

_CARS_PER_KM2 = 100
_REPEATS = 3


def town(cars: int, duration_s: float) -> dict[str, Any]:
    side = 1000 * math.sqrt(cars / _CARS_PER_KM2)
    places = np.random.default_rng(1).uniform(0, side, (cars, 2)).tolist()
    fixed = [{"id": f"v{n}", "x": x, "y": y} for n, (x, y) in enumerate(places)]
    return {"fixed": fixed, "duration_s": duration_s}


def cost(cars: int) -> tuple[float, float, float]:
    """Return the CPU seconds of a whole run and of the radio in it, and the signals computed."""
    spent, signals, run = [], [], CompiledRadio.run

    def timed(radio: CompiledRadio, turn: Turn) -> tuple[int, Outcomes]:
        start = time.process_time()
        answer = run(radio, turn)
        spent.append(time.process_time() - start)
        signals.append(radio.native.signals_computed)
        return answer

    with patch.object(CompiledRadio, "run", timed):
        start = time.process_time()
        study.run(town(cars, 3))
    return time.process_time() - start, sum(spent), signals[-1]


class Gauge(Behaviour):
    def on_spawn(self) -> None:
        self.every(600, self.look)

    def look(self) -> None:
        self.record("peak_mb", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def memory() -> list[float]:
    """Return the peak memory after each ten minutes of an hour, in which cars come and go."""
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "road.csv")
        # A car enters every two seconds, and crosses 2.5 km in 100 s.
        rows = (f"{2 * n + t},v{n},{25 * t},0\n" for n in range(1800) for t in (0, 100))
        trace.write_text("time,id,x,y\n" + "".join(rows), encoding="utf-8")
        scenario = {
            "sources": [{"path": trace, "interpolate": True}],
            "fixed": [{"id": "gauge", "x": 0, "y": 0}],
            "duration_s": 3600,
            "behaviours": {"beacon": {}, "gauge": {"use": Gauge, "ids": ["gauge"]}},
        }
        peaks: list[float] = study.run(scenario).metrics["value"].tolist()
    return peaks


def main() -> None:
    tune_gc()
    peaks = memory()  # first, since the peak never falls
    print("| cars | signals | radio (ns a signal) | radio (s) | whole run (s) |")
    print("| ---: | ---: | ---: | ---: | ---: |")
    for small in (500, 2000):
        # The sizes alternate, so that a change in the machine's speed meets both.
        costs = np.min([[cost(small), cost(10 * small)] for _ in range(_REPEATS)], axis=0)
        for cars, (whole, radio, signals) in zip((small, 10 * small), costs, strict=True):
            each = radio / signals * 1e9
            print(f"| {cars:,} | {signals:,.0f} | {each:.0f} | {radio:.2f} | {whole:.2f} |")
        print("| times as much | {2:.1f} | | {1:.1f} | {0:.1f} |".format(*costs[1] / costs[0]))
    print("\nPeak memory after each ten minutes (MB):", ", ".join(f"{mb:.0f}" for mb in peaks))


if __name__ == "__main__":
    main()
