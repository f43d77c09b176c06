"""The radio `veins`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core import Floats
from ..radio import OpenRadio, Surroundings
from ._omnetpp import Lines, OmnetWifiRadio, OmnetWifiRun, busy_dbm

_MARGIN_M = 50
# Where the vehicles will go is not known in a live run. The playground reaches this far from them.
_LIVE_REACH_M = np.array([20_000, 20_000, 1000])
_RADIO_XML = """<radio>
  <Decider type="Decider80211p">
    <parameter name="centerFrequency" type="double" value="5890e6"/>
  </Decider>
  <AnalogueModels>
    <AnalogueModel type="BridgeChannel"/>
  </AnalogueModels>
</radio>
"""


@dataclass(frozen=True)
class Veins(OmnetWifiRadio):
    name = "Veins' 802.11p"
    framework = "veins"

    def open(self, around: Surroundings) -> OpenRadio:
        return _VeinsRun(self, around)


class _VeinsRun(OmnetWifiRun[Veins]):
    def configure(self, folder: Path) -> Lines:
        keys = self.keys
        low, high = self._bounds()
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
            "*.connectionManager.maxInterfDist": "2600m",  # only for a user's own analogue models
            "*.node[*].applType": '"ers_bridge.veins.PacketApp"',
            "*.node[*].nicType": '"ers_bridge.veins.ChannelNic"',
            "**.appl.headerLength": f"{8 * keys.airtime.header_bytes}bit",
            "**.mac1609_4.txPower": f"{10 ** (keys.power_dbm / 10)!r}mW",
            "**.mac1609_4.bitrate": f"{round(keys.rate_mbps * 1e6)}bps",
            "**.mac1609_4.queueSize": keys.queue_packets,
            "**.mac1609_4.useServiceChannel": "false",
            "**.mac1609_4.useAcks": "true",
            "**.mac1609_4.dot11RTSThreshold": "20000bit",
            "**.phy80211p.allowTxDuringRx": "true",
            "**.phy80211p.usePropagationDelay": "true",
            "**.phy80211p.antennaOffsetZ": "0m",
            "**.phy80211p.minPowerLevel": f"{keys.sensing_dbm!r}dBm",
            "**.phy80211p.ccaThreshold": f"{busy_dbm(keys.sensing_dbm, keys.noise_dbm)!r}dBm",
            "**.phy80211p.useNoiseFloor": "true",
            "**.phy80211p.noiseFloor": f"{keys.noise_dbm!r}dBm",
            "**.phy80211p.decider": 'xmldoc("radio.xml", "/radio/Decider")',
            "**.phy80211p.analogueModels": 'xmldoc("radio.xml", "/radio/AnalogueModels")',
        }
        (folder / "radio.xml").write_text(_RADIO_XML, encoding="utf-8")
        return lines

    def _bounds(self) -> Floats:
        """Return the extremes of x, y and z."""
        if (bounds := self.around.bounds()) is not None:
            return bounds
        places = self.step.snapshot.poses[:, :3] if self.step else np.zeros((0, 3))
        places = places if len(places) else np.zeros((1, 3))
        return np.array([places.min(axis=0) - _LIVE_REACH_M, places.max(axis=0) + _LIVE_REACH_M])
