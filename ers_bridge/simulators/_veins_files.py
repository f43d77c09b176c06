"""The files that make Veins simulate a scenario's radio."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..core import Floats
from ..radio import RadioSettings
from ._ini import Lines, channel_lines, reach_m

_MARGIN_M = 50


def veins_files(
    settings: RadioSettings, bounds: Floats, buildings: Sequence[Floats]
) -> tuple[Lines, dict[str, str]]:
    """Return the lines of omnetpp.ini, and other files. `bounds` are the extremes of x, y and z."""
    low, high = bounds.copy()
    for corners in buildings:
        low[:2], high[:2] = (
            np.minimum(low[:2], corners.min(0)),
            np.maximum(high[:2], corners.max(0)),
        )
    low, high = np.floor(low) - _MARGIN_M, np.ceil(high) + _MARGIN_M
    # Veins adds the noise to the signals before it compares them with this threshold.
    busy_dbm = 10 * math.log10(10 ** (settings.sensing_dbm / 10) + 10 ** (settings.noise_dbm / 10))
    lines: Lines = {
        "network": "ers_bridge.veins.Scenario",
        **{
            f"*.playgroundSize{axis}": f"{size:.0f}m"
            for axis, size in zip("XYZ", high - low, strict=True)
        },
        "*.manager.originX": f"{low[0]:.0f}m",
        "*.manager.originY": f"{high[1]:.0f}m",
        "*.manager.originZ": f"{low[2]:.0f}m",
        "*.connectionManager.sendDirect": "true",
        "*.connectionManager.maxInterfDist": f"{reach_m(settings):.0f}m",
        "*.node[*].applType": '"ers_bridge.veins.PacketApp"',
        "*.node[*].nicType": '"ers_bridge.veins.ChannelNic"',
        "**.appl.headerLength": "240bit",
        "**.mac1609_4.txPower": f"{10 ** (settings.power_dbm / 10)!r}mW",
        "**.mac1609_4.bitrate": f"{round(settings.rate_mbps * 1e6)}bps",
        "**.mac1609_4.queueSize": settings.queue_packets,
        "**.mac1609_4.useServiceChannel": "false",
        "**.mac1609_4.useAcks": "true",
        "**.mac1609_4.dot11RTSThreshold": "20000bit",
        "**.phy80211p.allowTxDuringRx": "true",
        "**.phy80211p.usePropagationDelay": "true",
        "**.phy80211p.antennaOffsetZ": "0m",
        "**.phy80211p.minPowerLevel": f"{settings.sensing_dbm!r}dBm",
        "**.phy80211p.ccaThreshold": f"{busy_dbm!r}dBm",
        "**.phy80211p.useNoiseFloor": "true",
        "**.phy80211p.noiseFloor": f"{settings.noise_dbm!r}dBm",
        "**.phy80211p.decider": 'xmldoc("radio.xml", "/radio/Decider")',
        "**.phy80211p.analogueModels": 'xmldoc("radio.xml", "/radio/AnalogueModels")',
        **channel_lines(settings, "**.phy80211p"),
    }
    files = {"radio.xml": _radio_xml(settings, bool(buildings))}
    if buildings:
        lines["*.manager.buildings"] = 'xmldoc("buildings.poly.xml")'
        lines["*.obstacles.obstacles"] = 'xmldoc("radio.xml", "/radio/obstacles")'
        files["buildings.poly.xml"] = _polygons(buildings)
    return lines, files


def _radio_xml(settings: RadioSettings, has_buildings: bool) -> str:
    obstacles = (
        '<AnalogueModel type="SimpleObstacleShadowing" thresholding="true"/>' * has_buildings
    )
    return f"""<radio>
  <Decider type="Decider80211p">
    <parameter name="centerFrequency" type="double" value="5890e6"/>
  </Decider>
  <AnalogueModels>
    <AnalogueModel type="BridgeChannel"/>{obstacles}
  </AnalogueModels>
  <obstacles>
    <type id="building" db-per-cut="{settings.wall_db}"
          db-per-meter="{settings.building_db_per_m}"/>
  </obstacles>
</radio>
"""


def _polygons(buildings: Sequence[Floats]) -> str:
    shapes = (" ".join(f"{x!r},{y!r}" for x, y in corners.tolist()) for corners in buildings)
    lines = (
        f'  <poly id="{n}" type="building" shape="{shape}"/>' for n, shape in enumerate(shapes)
    )
    return "\n".join(["<additional>", *lines, "</additional>", ""])
