"""What scripts/demo runs. It starts the processes itself, so it needs no `ros2 launch`."""

from __future__ import annotations

import json
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import click
from tqdm import tqdm

from ers_bridge import study
from ers_bridge.core import claim
from ers_bridge.ros import demo

_PLATOON_SECONDS = 12.0
_SIMULATED_TIME = re.compile(r"(?:t=| *)([\d.]+) s ")  # starts a line of OMNeT++ or of the probe


@click.command(context_settings={"show_default": True})
@click.option("--platoon", is_flag=True, help="Brake a platoon of ROS nodes over 802.11p.")
@click.option("--veins", is_flag=True, help="The platoon, on Veins in place of the built-in radio.")
@click.option(
    "--tx-power",
    default=20.0,
    type=click.FloatRange(1e-9),
    help="The platoon's transmit power in mW.",
)
@click.option("--seed", default=0, type=click.IntRange(0), help="Seeds the traffic or the radio.")
@click.option("--duration", default=8.0, help="The seconds of toy traffic.")
@click.option("--output", "-o", default="demo-results", type=Path, help="A new folder's name.")
def run_demo(
    platoon: bool, veins: bool, tx_power: float, seed: int, duration: float, output: Path
) -> None:
    """Record vehicles from a ROS 2 publisher, and simulate 802.11p between them."""
    # A domain of its own keeps the demo's /clock and poses away from other ROS programs.
    os.environ.setdefault("ROS_DOMAIN_ID", str(10 + os.getpid() % 90))
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["RCUTILS_CONSOLE_OUTPUT_FORMAT"] = "[{name}] {message}"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    port = demo.free_port()
    if platoon or veins:
        _platoon("veins" if veins else "80211p", tx_power, seed, claim(output, "", _new_folder))
    else:
        _traffic(port, duration, seed, output)


def _traffic(port: int, duration: float, seed: int, output: Path) -> None:
    if demo.has_omnetpp():
        simulator = demo.omnetpp_command("plain", "RealTime", port, duration)
    else:
        click.echo(demo.NO_OMNETPP)
        simulator = demo.probe_command(port, duration)
    folder = claim(output, "", _new_folder)
    stepper = "OMNeT++" if demo.has_omnetpp() else "the probe"
    click.echo(
        f"Recording {duration:g} s of vehicles from a ROS 2 publisher, stepped by {stepper}."
    )
    bridge = _node("bridge_node", port=port, wait_for_data=True, record=folder / "drive")
    _run(simulator, [_node("toy_publisher", seed=seed), bridge], progress_s=duration)

    click.echo(f"\nNow the radio, as with: ers-bridge run {folder.name}/drive -o {folder.name}")
    click.echo(study.run(folder / "drive", folder, changes={"seed": seed}))
    click.echo(f"Open {folder / 'report.html'}")


def _new_folder(path: Path) -> Path:
    path.mkdir()
    return path


def _platoon(radio: str, tx_power: float, seed: int, folder: Path) -> None:
    click.echo(f"6 cars at 25 m/s, 10 m apart, send at {tx_power:g} mW. At 3 s the leader brakes.")
    scenario = {
        "duration_s": _PLATOON_SECONDS,
        "seed": seed,
        "behaviours": {},
        "radio": {"model": radio, "power_dbm": 10 * math.log10(tx_power)},
        "measure": {"bin_m": 5, "max_m": 100},
    }
    (folder / "platoon.yaml").write_text(json.dumps(scenario), encoding="utf-8")
    bridge = _node(
        "bridge_node",
        port=0,
        time_mode="lockstep",
        lockstep_nodes="platoon",
        wait_for_data=True,
        scenario=folder / "platoon.yaml",
        results=folder,
    )
    _run(bridge, [[sys.executable, str(Path(__file__).with_name("platoon.py"))]])
    click.echo(f"Open {folder / 'report.html'}")


def _node(name: str, **parameters: object) -> list[str]:
    words = [str(demo.installed("lib/ers_bridge", name)), "--ros-args", "--log-level", "warn"]
    for key, value in parameters.items():
        words += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False, default=str)}"]
    return words


def _run(simulator: list[str], nodes: Sequence[list[str]], progress_s: float | None = None) -> None:
    """Run until the simulator ends. A node that ends before it has failed.

    With `progress_s`, a bar up to that simulated time takes the place of the simulator's output.
    """
    held_back: list[str] = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        started = [stack.enter_context(_started(command, folder)) for command in nodes]
        stdout = None if progress_s is None else subprocess.PIPE
        stepping = stack.enter_context(_started(simulator, folder, stdout))
        if stepping.stdout:
            reader = threading.Thread(
                target=_show_progress, args=(stepping.stdout, progress_s, held_back)
            )
            reader.start()
            stack.callback(reader.join)
            stack.callback(_stop, stepping)
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
        failed = [
            command
            for process, command in zip(started, nodes, strict=True)
            if process.poll() is not None
        ]
        if stepping.poll() != 0:
            failed.append(simulator)
    if failed:
        click.echo("".join(held_back), nl=False)
        raise click.ClickException(f"this has failed: {' '.join(failed[0])}")


def _show_progress(output: IO[str], duration_s: float, other_lines: list[str]) -> None:
    layout = "{l_bar}{bar}| {n:.1f} of {total:g} s"
    with tqdm(total=duration_s, bar_format=layout, mininterval=1) as bar:
        for line in output:
            if time := _SIMULATED_TIME.match(line):
                bar.update(min(float(time[1]), duration_s) - bar.n)
            else:
                other_lines.append(line)


@contextmanager
def _started(
    command: list[str], folder: Path, stdout: int | None = None
) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        command, cwd=folder, stdout=stdout, text=True, start_new_session=True
    ) as process:
        try:
            yield process
        finally:
            _stop(process)


def _stop(process: subprocess.Popen[str]) -> None:
    process.terminate()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:  # rclpy's signal handler does not always end a spin
        process.kill()


if __name__ == "__main__":
    run_demo(prog_name="scripts/demo")
