"""What the omnetpp.ini of every framework has. No id or type goes into it."""

from __future__ import annotations

import math
from collections.abc import Iterable

from ..channel import path_loss
from ..radio import RadioSettings, Timing

Lines = dict[str, object]
Place = tuple[float, float, float]

_LONGEST_RANGE_M = 100_000


def ini_text(settings: RadioSettings, timing: Timing, seed: int, framework: Lines) -> str:
    lines: Lines = {
        "seed-set": seed % 2**31,
        "simtime-resolution": "ps",
        "cmdenv-express-mode": "true",
        "cmdenv-status-frequency": "60s",
        "output-scalar-file": "omnetpp.sca",
        "output-vector-file": "omnetpp.vec",
        "**.vector-recording": "false",
        "**.param-recording": "false",
        "*.manager.useZ": "true",
        "*.manager.packets": "true",
        "*.manager.exact": "true",
        "*.manager.stackDelay": f"{timing.stack_delay_ns}ns",
        "*.manager.edgeSpread": f"{timing.edge_spread_ns}ns",
        "*.manager.connectRetries": 0,
        "*.manager.responseTimeout": "1d",
        **framework,
        "network": settings.network or framework["network"],
    }
    ours = (f"{key} = {value}" for key, value in lines.items())
    own = "# The lines of radio.ini. They win over those above.\n[Config Scenario]"
    return "\n".join(["[General]", *ours, "", own, *settings.ini, ""])


def highest_power_dbm(settings: RadioSettings) -> float:
    powers = *settings.power_by_type.values(), *settings.power_by_id.values()
    return max([settings.power_dbm, *powers])


def busy_dbm(sensing_dbm: float, noise_dbm: float) -> float:
    """Veins and INET add the noise to the signals before they compare them with this threshold."""
    return 10 * math.log10(10 ** (sensing_dbm / 10) + 10 ** (noise_dbm / 10))


def reach_m(settings: RadioSettings) -> float:
    """Return the distance beyond which no signal matters."""
    loss = path_loss(settings, settings.frequency_ghz)
    reach = loss.range_m(highest_power_dbm(settings) - settings.floor_dbm)
    return max(1.0, min(reach, _LONGEST_RANGE_M))


def channel_lines(settings: RadioSettings, module: str) -> Lines:
    """Give a module the parameters of omnetpp/modules/Channel.h."""
    loss = path_loss(settings, settings.frequency_ghz)
    values = {
        "breakpoint": loss.breakpoint_m,
        "nearest": loss.nearest_m,
        "shadowing": settings.shadowing_db,
        "nakagami": settings.nakagami_m or 0,
    }
    for name in ("near", "far", "least"):
        values[f"{name}Intercept"], values[f"{name}Slope"] = getattr(loss, name)
    return {f"{module}.{name}": value for name, value in values.items()}


def place_lines(vector: str, places: Iterable[Place]) -> Lines:
    """Place the INET hosts of a module vector. OMNeT++'s y points down."""
    return {
        f"*.{vector}[{index}].mobility.initial{axis}": f"{value!r}m"
        for index, (x, y, z) in enumerate(places)
        for axis, value in zip("XYZ", (x, -y, z), strict=True)
    }
