"""The lines of omnetpp.ini that make INET simulate a scenario's radio."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..radio import IEEE_80211P, RadioSettings
from ._ini import Lines, Place, busy_dbm, channel_lines, place_lines, reach_m


def inet_lines(settings: RadioSettings, access_points: Sequence[Place]) -> Lines:
    noise_dbm = settings.noise_dbm + 10 * math.log10(2 if settings.is_wifi else 1)
    energy_dbm = busy_dbm(settings.sensing_dbm, noise_dbm)
    rate = f"{round(settings.rate_mbps * 1e6)}bps"
    lines: Lines = {
        "network": "ers_bridge.inet.Scenario",
        "*.radioMedium.pathLoss.typename": '"ers_bridge.inet.ChannelPathLoss"',
        **channel_lines(settings, "*.radioMedium.pathLoss"),
        "*.radioMedium.backgroundNoise.power": f"{noise_dbm!r}dBm",
        "*.radioMedium.rangeFilter": '"interferenceRange"',
        "*.radioMedium.mediumLimitCache.maxInterferenceRange": f"{reach_m(settings):.0f}m",
        "**.wlan[*].opMode": '"g(erp)"' if settings.is_wifi else '"p"',
        "**.wlan[*].bitrate": rate,
        "**.wlan[*].classifier.typename": '"ers_bridge.inet.PriorityClassifier"',
        "**.wlan[*].mac.qosStation": "true",
        "**.wlan[*].mac.mtu": "1500B",
        "**.wlan[*].mac.**.pendingQueue.packetCapacity": settings.queue_packets,
        "**.wlan[*].mac.hcf.rateSelection.multicastFrameBitrate": rate,
        "**.wlan[*].mac.hcf.originatorMacDataService.msduAggregationPolicy.typename": '""',
        "**.wlan[*].mac.**.fragmentationThreshold": "2346B",  # so only IP fragments
        # INET labels 802.11p's modes as 20 MHz too. Their timing is that of 10 MHz.
        "**.wlan[*].radio.bandwidth": "20MHz",
        "**.wlan[*].radio.receiver.bandwidth": "20MHz",
        "**.wlan[*].radio.transmitter.power": f"{10 ** (settings.power_dbm / 10)!r}mW",
        "**.wlan[*].radio.receiver.sensitivity": f"{settings.sensing_dbm!r}dBm",
        "**.wlan[*].radio.receiver.energyDetection": f"{energy_dbm!r}dBm",
    }
    if settings.mode == "aodv":
        lines["*.manager.vehicleModuleType"] = '"inet.node.aodv.AodvRouter"'
    elif settings.mode == "ap":
        lines["network"] = "ers_bridge.inet.AccessPoints"
        lines["*.numAccessPoints"] = len(access_points)
        lines["*.serverDelay"] = f"{settings.server_delay_s!r}s"
        lines["**.wlan[*].mgmt.beaconInterval"] = "102.4ms"
        lines |= place_lines("ap", access_points)
    else:
        lines["**.wlan[*].radio.bandName"] = '"5.9 GHz"'
        lines["**.wlan[*].radio.channelNumber"] = 3
        for category, values in enumerate(IEEE_80211P.categories):
            for name, value in zip(("aifsn", "cwMin", "cwMax"), values, strict=True):
                lines[f"**.edcaf[{category}].{name}"] = value
    return lines
