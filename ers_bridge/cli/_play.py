import importlib.util
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from ..core import Settings
from ..sources.formats import open_source
from ._flags import with_settings


@click.command()
@with_settings("source")
@click.option("--rate", default=1.0, help="Play at this multiple of real time.")
@click.option("--loop", is_flag=True, help="Start again at the end; the stamps jump back.")
@click.option("--clock", is_flag=True, help="Publish the source's time on /clock.")
@click.option("--output-topic", default="/vehicle_poses", help="Publish on this topic.")
def play(
    path: Path, given: dict[str, Any], rate: float, loop: bool, clock: bool, output_topic: str
) -> None:
    """Publish a bag or a trace as VehiclePoseArray, in real time. It needs ROS.

    It starts once the topic has a subscriber, so that no message is lost.
    """
    if not 0 < rate < math.inf:
        raise click.BadParameter(f"must be above 0, not {rate}", param_hint="--rate")
    if not all(map(importlib.util.find_spec, ("rclpy", "ers_bridge.msg"))):
        raise click.ClickException(
            "play needs ROS 2 and the package built with colcon: source their setup files."
            " `ers-bridge replay` needs neither"
        )
    from ..ros import publish

    given.setdefault("persons", False)  # a live node would take them for vehicles
    with suppress(KeyboardInterrupt):
        source = open_source(path, Settings(**given))
        publish(source, output_topic, rate=rate, loop=loop, clock=clock)
