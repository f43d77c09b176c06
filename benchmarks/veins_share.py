"""The CPU of the built-in radio beside Veins', and our own share of a run on Veins."""

from __future__ import annotations

import math
import os
import tempfile
from pathlib import Path

import numpy as np

from ers_bridge import study
from ers_bridge.core import tune_gc

_CARS, _SECONDS, _REPEATS = 300, 3, 2
_BEHAVIOURS = {
    "`PeriodicBeacon`": ["PeriodicBeacon"],
    "`AwarenessBeacon`, `NeighbourTable`": ["AwarenessBeacon", "NeighbourTable"],
}


def write_ring(path: Path, seconds: int) -> None:
    """The cars drive at 15 m/s on rings of up to 100 m, so all are in range of each other."""
    lines = ["time,id,x,y"]
    for step in range(10 * seconds + 1):
        for car in range(_CARS):
            radius = 50 + car / 6
            angle = 2.4 * car + 1.5 * step / radius
            lines.append(
                f"{step / 10},v{car},{radius * math.cos(angle)},{radius * math.sin(angle)}"
            )
    path.write_text("\n".join(lines), encoding="utf-8")


def cost(trace: Path, radio: str, names: list[str]) -> list[float]:
    """Return our CPU seconds and the simulator's."""
    behaviours = {name: {"use": f"ers_bridge.vehicles:{name}"} for name in names}
    before = os.times()
    study.run({"sources": [trace], "behaviours": behaviours, "radio": {"model": radio}})
    user, system, simulator_user, simulator_system, _ = np.subtract(os.times(), before)
    return [user + system, simulator_user + simulator_system]


def main() -> None:
    tune_gc()
    print(
        "| behaviours | Veins | ours beside it | our share | built-in radio, all in | times less |"
    )
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        write_ring(trace := Path(folder, "ring.csv"), _SECONDS)
        for label, names in _BEHAVIOURS.items():
            costs = [
                [cost(trace, radio, names) for radio in ("veins", "80211p")]
                for _ in range(_REPEATS)
            ]
            (ours, veins), (built_in, _) = np.min(costs, axis=0) / _SECONDS * 1000
            print(
                f"| {label} | {veins:,.0f} | {ours:.0f} | {ours / (ours + veins):.1%} |"
                f" {built_in:.0f} | {veins / built_in:.0f} |"
            )


if __name__ == "__main__":
    main()
