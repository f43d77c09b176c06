import importlib.util
import os
import platform

import click

from ..channel import why_not_compiled
from ..core import PACKAGE_VERSION
from ..simulators import FRAMEWORKS, Install


@click.command()
def doctor() -> None:
    """Show what is installed, which radios can run, and what the others need."""
    ros = "found" if importlib.util.find_spec("rclpy") else "not found; only live runs need it"
    found = {
        "ers_bridge": f"{PACKAGE_VERSION}, on Python {platform.python_version()}",
        "ROS 2": f"{os.environ.get('ROS_DISTRO', '')} {ros}".strip(),
    }
    radios = dict.fromkeys(("80211p", "ltev2x"), why_not_compiled() or "ready") | {"ideal": "ready"}
    for install in map(Install.find, FRAMEWORKS):
        versions = install.versions()
        for name, path in install.parts.items():
            found[name] = f"{versions.get(name, 'found')} at {path}" if path else "not found"
        radios[install.model] = "; ".join(install.remedies()) or (
            "ready"
            if install.is_built
            else "ready; its first run builds our modules, with nlohmann-json3-dev"
        )
    for label, text in [*found.items(), ("", ""), *((f"radio {k}", v) for k, v in radios.items())]:
        click.echo(f"{label:<14}{text}".rstrip())
