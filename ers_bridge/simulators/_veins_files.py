"""The files that make Veins simulate a scenario's radio."""

from __future__ import annotations

import numpy as np

from ..core import Floats
from ..radio import RadioSettings
from ._ini import Lines, busy_dbm, channel_lines, reach_m
from ._veins_obstacles import VeinsObstacles

_MARGIN_M = 50


def veins_files(
    settings: RadioSettings, bounds: Floats, obstacles: VeinsObstacles
) -> tuple[Lines, dict[str, str]]:
    """Return the lines of omnetpp.ini, and other files. `bounds` are the extremes of x, y and z."""
    low, high = bounds.copy()
    for _, corners in obstacles.polygons:
        low[:2] = np.minimum(low[:2], np.min(corners, axis=0))
        high[:2] = np.maximum(high[:2], np.max(corners, axis=0))
    low, high = np.floor(low) - _MARGIN_M, np.ceil(high) + _MARGIN_M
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
        "**.phy80211p.ccaThreshold": f"{busy_dbm(settings.sensing_dbm, settings.noise_dbm)!r}dBm",
        "**.phy80211p.useNoiseFloor": "true",
        "**.phy80211p.noiseFloor": f"{settings.noise_dbm!r}dBm",
        "**.phy80211p.decider": 'xmldoc("radio.xml", "/radio/Decider")',
        "**.phy80211p.analogueModels": 'xmldoc("radio.xml", "/radio/AnalogueModels")',
        **channel_lines(settings, "**.phy80211p"),
    }
    files = {"radio.xml": _radio_xml(obstacles)}
    if obstacles.polygons:
        lines["*.manager.buildings"] = 'xmldoc("buildings.poly.xml")'
        lines["*.obstacles.obstacles"] = 'xmldoc("radio.xml", "/radio/obstacles")'
        files["buildings.poly.xml"] = obstacles.polygons_xml()
    return lines, files


def _radio_xml(obstacles: VeinsObstacles) -> str:
    shadowing = '<AnalogueModel type="SimpleObstacleShadowing" thresholding="true"/>'
    return f"""<radio>
  <Decider type="Decider80211p">
    <parameter name="centerFrequency" type="double" value="5890e6"/>
  </Decider>
  <AnalogueModels>
    <AnalogueModel type="BridgeChannel"/>{shadowing if obstacles.polygons else ""}
  </AnalogueModels>
  <obstacles>
{obstacles.types_xml()}
  </obstacles>
</radio>
"""
