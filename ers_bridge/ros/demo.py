"""The commands that the demos start."""

from __future__ import annotations

import socket
from pathlib import Path

from ament_index_python import get_package_prefix

NO_OMNETPP = (
    "The package was built without OMNeT++, so the probe stands in for it."
    " docs/install.md tells how to add OMNeT++."
)


def installed(*parts: str) -> Path:
    return Path(get_package_prefix("ers_bridge"), *parts)


def has_omnetpp() -> bool:
    return installed("lib/ers_bridge/run_omnetpp").exists()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def omnetpp_command(example: str, config: str, port: int, duration: float) -> list[str]:
    return [
        str(installed("lib/ers_bridge/run_omnetpp")),
        *("-u", "Cmdenv", "-c", config),
        *("-f", str(installed("share/ers_bridge/omnetpp/examples", example, "omnetpp.ini"))),
        f"--*.manager.bridgePort={port}",
        f"--sim-time-limit={duration}s",
        "--cmdenv-autoflush=true",
        "--**.scalar-recording=false",
        "--**.vector-recording=false",
        "--**.param-recording=false",
    ]


def probe_command(port: int, duration: float) -> list[str]:
    options = ["--port", str(port), "--duration", str(duration), "--realtime"]
    return [str(installed("bin/ers-bridge")), "probe", *options]
