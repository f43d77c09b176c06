"""The wall-clock time of a sweep of 40 runs on two cores, against the same runs in a row."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import print_table
from reading import write_sumo

_ERS_BRIDGE = [sys.executable, "-c", "from ers_bridge.cli import main; main()"]
_SEEDS = list(range(40))


def seconds(folder: str, *arguments: str) -> float:
    start = time.monotonic()
    subprocess.run([*_ERS_BRIDGE, *arguments], cwd=folder, check=True, capture_output=True)
    return time.monotonic() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_sumo(Path(folder, "town.xml"), 25_000)
        Path(folder, "a.yaml").write_text(f"{{sources: [town.xml], sweep: {{seed: {_SEEDS}}}}}")
        alone = sum(seconds(folder, "run", "a.yaml", f"--seed={n}", "-o", str(n)) for n in _SEEDS)
        swept = seconds(folder, "sweep", "a.yaml", "-j", "2", "-o", "all")
    print_table(
        ["in a row", "as a sweep", "ratio"],
        [[f"{alone:.0f} s", f"{swept:.0f} s", f"{swept / alone:.2f}"]],
    )
