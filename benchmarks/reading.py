"""How `ers-bridge info` fares on large files: against a bare parser, and at ten times the size."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from common import odometry, print_table, traffic

from ers_bridge.bags import BagWriter

_VEHICLES = 500
_INFO = [sys.executable, "-c", "from ers_bridge.cli import main; main()", "info"]
# What the standard library takes just to split the file into Python objects.
_BARE_CSV = "import csv, sys\nfor row in csv.DictReader(open(sys.argv[1])): pass"
_BARE_XML = (
    "import sys, xml.etree.ElementTree as tree\nfor _, one in tree.iterparse(sys.argv[1]):"
    " one.clear()"
)


def write_csv(path: Path, poses: int) -> None:
    with path.open("w") as file:
        file.write("time,id,x,y,yaw,speed\n")
        for step, snapshot in zip(range(poses // _VEHICLES), traffic(_VEHICLES), strict=False):
            for name, (x, y, _, yaw, speed, _) in zip(
                snapshot.ids.tolist(), snapshot.poses.tolist(), strict=True
            ):
                file.write(f"{step / 10},{name.decode()},{x:.3f},{y:.3f},{yaw:.4f},{speed:.2f}\n")


def write_sumo(path: Path, poses: int) -> None:
    with path.open("w") as file:
        file.write("<fcd-export>\n")
        for step, snapshot in zip(range(poses // _VEHICLES), traffic(_VEHICLES), strict=False):
            file.write(f'<timestep time="{step / 10}">\n')
            for name, (x, y, _, yaw, speed, _) in zip(
                snapshot.ids.tolist(), snapshot.poses.tolist(), strict=True
            ):
                file.write(
                    f'<vehicle id="{name.decode()}" x="{x:.2f}" y="{y:.2f}"'
                    f' angle="{(90 - 57.29578 * yaw) % 360:.2f}" type="car" speed="{speed:.2f}"'
                    ' pos="5.10" lane="a_0" slope="0.00"/>\n'
                )
            file.write("</timestep>\n")
        file.write("</fcd-export>\n")


def write_topics(path: Path, poses: int) -> None:
    """Each vehicle has a topic with 20 messages, and no two have a stamp in common."""
    topics = poses // 20
    with BagWriter(path) as bag:
        for step in range(20):
            for topic in range(topics):
                stamp_ns = 10**9 + step * 10**8 + topic * 10**8 // topics
                data = odometry(stamp_ns, step, topic)
                bag.write(f"/v{topic}/odom", "nav_msgs/msg/Odometry", stamp_ns, data)


def cost(command: Sequence[str]) -> tuple[float, float]:
    """Return a command's CPU seconds, and its peak memory in MB."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, used = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"this failed: {command}")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def row(name: str, write: Callable[[Path, int], None], poses: int, bare: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "source"), poses)
        seconds, megabytes = cost([*_INFO, str(path), *["--topic=/{id}/odom"] * (not bare)])
        ratio = f"{seconds / cost([sys.executable, '-c', bare, str(path)])[0]:.1f}" if bare else ""
    return [name, f"{poses:,}", f"{seconds:.1f} s", ratio, f"{megabytes:.0f} MB"]


if __name__ == "__main__":
    kinds = [
        ("CSV", write_csv, 200_000, _BARE_CSV),
        ("SUMO's XML", write_sumo, 150_000, _BARE_XML),
        ("a bag with a topic for each 20 poses", write_topics, 2_000, ""),
    ]
    print_table(
        ["source", "poses", "CPU time", "ratio to a bare parser", "peak memory"],
        (row(name, write, n * poses, bare) for name, write, poses, bare in kinds for n in (1, 10)),
    )
