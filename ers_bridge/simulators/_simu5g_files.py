"""The lines of omnetpp.ini that make Simu5G simulate a scenario's radio."""

from __future__ import annotations

from collections.abc import Sequence

from ..radio import RadioSettings
from ._ini import Lines, Place, place_lines

MOST_UES = 1024  # Simu5G has no more ids for the LTE stack that each UE has


def simu5g_lines(settings: RadioSettings, gnbs: Sequence[Place]) -> Lines:
    lines: Lines = {
        "network": "ers_bridge.simu5g.Scenario",
        "*.numGnbs": len(gnbs),
        **place_lines("gnb", gnbs),
        "*.serverDelay": f"{settings.server_delay_s!r}s",
        "*.server.app[0].range": f"{settings.range_m!r}m",
        "*.server.ppp[*].ppp.mtu": "1500B",
        # The packets in the network at the source's end still arrive.
        "*.manager.drainTime": f"{0.1 + 2 * settings.server_delay_s!r}s",
        "**.componentCarrier[0].carrierFrequency": f"{settings.frequency_ghz!r}GHz",
        "**.componentCarrier[0].numBands": settings.resource_blocks,
        "**.componentCarrier[0].numerologyIndex": settings.numerology,
        "**.ueTxPower": f"{settings.power_dbm!r}dBm",
        "**.eNodeBTxPower": f"{settings.gnb_power_dbm!r}dBm",
        "**.downlinkInterference": "true",
        "**.uplinkInterference": "true",
        # With its default of 5, Simu5G drops every sixth transport block of a busy link.
        "**.harqProcesses": 8,
        # With its default of 1 s, one lost block holds up a link for so long.
        "**.*lc-um-rx-*.timeout": "50ms",
        "**.tolerateMaxDistViolation": "true",
        "*.gnb[*].**.enableHandover": "true",
        "*.gnb[*].x2App[*].server.localPort": "5000 + ancestorIndex(1)",
        "*.gnb[*].cellInfo.beaconInterval": "0.2s",
    }
    # Each base station has its X2 links in the order of the others' indices.
    for own in range(len(gnbs)):
        for link, other in enumerate(n for n in range(len(gnbs)) if n != own):
            link_back = own - 1 if own > other else own
            address = f'"gnb[{other}]%x2ppp{link_back}"'
            lines[f"*.gnb[{own}].x2App[{link}].client.connectAddress"] = address
    return lines
