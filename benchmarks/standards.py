"""The CPU time of ETSI's services and of the radio ltev2x, in a town of 500 vehicles."""

import tempfile
import time
from pathlib import Path
from typing import Any

from common import print_table
from reading import write_csv

from ers_bridge import study
from ers_bridge.core import tune_gc

_SECONDS = 6
_CAM = {"use": "ers_bridge.its:CamService"}
_CASES: dict[str, dict[str, Any]] = {
    "beacons at 10 Hz on 80211p": {},
    "beacons at 10 Hz on ltev2x": {"radio": {"model": "ltev2x"}},
    "CAMs on 80211p": {"behaviours": {"cam": _CAM}},
    "CAMs at 10 Hz on 80211p": {
        "behaviours": {"cam": _CAM | {"with": {"longest_interval_s": 0.1}}}
    },
    "CAMs and CPMs on 80211p": {
        "behaviours": {"cam": _CAM, "cpm": {"use": "ers_bridge.its:CpmService"}}
    },
}


def cost(path: Path, keys: dict[str, Any]) -> float:
    start = time.process_time()
    study.run({"sources": [{"path": path, "column": ["x=x:ft", "y=y:ft", "speed="]}]} | keys)
    return (time.process_time() - start) / _SECONDS


if __name__ == "__main__":
    tune_gc()
    with tempfile.TemporaryDirectory() as folder:
        # Read in feet, the traffic's square is 1.5 km wide.
        write_csv(path := Path(folder, "town.csv"), 5000 * _SECONDS)
        cost(path, {"duration_s": 0.1})
        costs = {name: cost(path, keys) for name, keys in _CASES.items()}
    first = next(iter(costs.values()))
    print_table(
        ["run", "CPU for a simulated second", "ratio to the first"],
        ([name, f"{one:.2f} s", f"{one / first:.2f}"] for name, one in costs.items()),
    )
