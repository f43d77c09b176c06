import importlib.util
import os
import platform

import click

from ..core import PACKAGE_VERSION
from ..radio import radio_classes


@click.command()
def doctor() -> None:
    """Show what is installed, which radios can run, and what the others need."""
    ros = "found" if importlib.util.find_spec("rclpy") else "not found; only live runs need it"
    found = {
        "ers_bridge": f"{PACKAGE_VERSION}, on Python {platform.python_version()}",
        "ROS 2": f"{os.environ.get('ROS_DISTRO', '')} {ros}".strip(),
    }
    radios = {}
    for model, kind in radio_classes().items():
        radios[f"radio {model}"], parts = kind.installation()
        found |= parts
    for label, text in [*found.items(), ("", ""), *radios.items()]:
        click.echo(f"{label:<16}{text}".rstrip())
