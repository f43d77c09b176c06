"""What scripts/demo runs. It starts the processes itself, so it needs no `ros2 launch`."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from ers_bridge import study
from ers_bridge.core import claim
from ers_bridge.ros import demo

_PLATOON_SECONDS = 12.0


@click.command(context_settings={"show_default": True})
@click.option("--veins", is_flag=True, help="Brake a platoon over Veins' 802.11p radio.")
@click.option("--tx-power", default=20.0, help="With --veins: the transmit power in mW.")
@click.option("--seed", default=0, type=click.IntRange(0), help="Seeds the traffic or the radio.")
@click.option("--duration", default=8.0, help="Without --veins: the seconds to simulate.")
@click.option("--output", "-o", default="demo-results", type=Path, help="A new folder's name.")
def run_demo(veins: bool, tx_power: float, seed: int, duration: float, output: Path) -> None:
    """Record vehicles from a ROS 2 publisher, and simulate 802.11p between them."""
    # A domain of its own keeps the demo's /clock and poses away from other ROS programs.
    os.environ.setdefault("ROS_DOMAIN_ID", str(10 + os.getpid() % 90))
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["RCUTILS_CONSOLE_OUTPUT_FORMAT"] = "[{name}] {message}"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    port = demo.free_port()
    if veins:
        _platoon(port, tx_power, seed)
    else:
        _traffic(port, duration, seed, output)


def _traffic(port: int, duration: float, seed: int, output: Path) -> None:
    if demo.has_omnetpp():
        simulator = demo.omnetpp_command("plain", "RealTime", port, duration)
    else:
        click.echo(demo.NO_OMNETPP)
        simulator = demo.probe_command(port, duration)
    folder = claim(output, "", _new_folder)
    bridge = _node(
        "bridge_node",
        port=port,
        wait_for_data=True,
        record=json.dumps(str(folder / "drive"), ensure_ascii=False),
    )
    _run(simulator, [_node("toy_publisher", seed=seed), bridge], quiet=False)

    click.echo(f"\nNow the radio, as with: ers-bridge run {folder.name}/drive -o {folder.name}")
    click.echo(study.run(folder / "drive", folder, changes={"seed": seed}))
    click.echo(f"Open {folder / 'report.html'}")


def _new_folder(path: Path) -> Path:
    path.mkdir()
    return path


def _platoon(port: int, tx_power: float, seed: int) -> None:
    if not demo.has_veins():
        raise click.ClickException(
            "--veins needs OMNeT++ 6 and Veins 5.3 (https://veins.car2x.org/tutorial/). Build them,"
            " and name them in ~/.config/ers_bridge/env as docs/install.md shows"
        )
    click.echo(f"6 cars at 25 m/s, 10 m apart, send at {tx_power:g} mW. At 3 s the leader brakes.")
    simulator = demo.omnetpp_command("veins", "Road", port, _PLATOON_SECONDS)
    simulator += [f"--**.mac1609_4.txPower={tx_power}mW", f"--seed-set={seed}"]
    bridge = _node(
        "bridge_node", port=port, time_mode="lockstep", lockstep_nodes="platoon", wait_for_data=True
    )
    platoon = [sys.executable, str(Path(__file__).with_name("platoon.py"))]
    _run(simulator, [[*bridge, "--log-level", "warn"], platoon], quiet=True)


def _node(name: str, **parameters: object) -> list[str]:
    words = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
    return [str(demo.installed("lib/ers_bridge", name)), "--ros-args", *words]


def _run(simulator: list[str], nodes: Sequence[list[str]], *, quiet: bool) -> None:
    """Run until the simulator ends. A node that ends before it has failed."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        started = [stack.enter_context(_started(command, folder)) for command in nodes]
        log = stack.enter_context((folder / "log").open("w+"))
        stepping = stack.enter_context(_started(simulator, folder, log.fileno() if quiet else None))
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
        for process, command in zip([*started, stepping], [*nodes, simulator], strict=True):
            if process.poll() not in ((0,) if process is stepping else (None,)):
                click.echo((folder / "log").read_text(), nl=False)
                raise click.ClickException(f"this has failed: {' '.join(command)}")


@contextmanager
def _started(
    command: list[str], folder: Path, output: int | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, cwd=folder, stdout=output, start_new_session=True) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:  # rclpy's signal handler does not always end a spin
                process.kill()


if __name__ == "__main__":
    run_demo(prog_name="scripts/demo")
