"""Fuzzes our VehiclePoseArray reader with atheris, against rclpy. Arguments go to libFuzzer."""

import logging
import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))
with atheris.instrument_imports(include=["ers_bridge.sources", "ers_bridge.vehicles"]):
    from ers_bridge.core import write_poses
    from ers_bridge.sources import ToyTraffic
    from support.oracle import check_reader

if __name__ == "__main__":
    logging.disable()
    for count in (0, 3, 205):
        Path(sys.argv[1], str(count)).write_bytes(write_poses(ToyTraffic(count, 1).at(9.0, 1)))
    atheris.Setup(sys.argv, check_reader)
    atheris.Fuzz()
