"""Gathers what the ETSI stations of a run share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..channel import Buildings
from ..core import log
from ..its import CpmService, ItsKeys, require_codecs
from ._live import LiveSources
from ._scenario import Scenario
from ._sources import Sources


def site_of(
    scenario: Scenario,
    sources: Sources | LiveSources,
    buildings: Buildings,
    behaviours: Sequence[type],
    *,
    speaks_etsi: bool,
) -> dict[str, Any]:
    """Return the fields of its.Site."""
    its, keys = scenario.its, scenario.keys
    senses = any(issubclass(kind, CpmService) for kind in behaviours)
    if its != ItsKeys() and not speaks_etsi:
        log.warning("the keys under `its` have no effect: no behaviour is from ers_bridge.its")
    if keys.pcap or keys.pcap_heard_by:
        require_codecs(its.asn1 if senses else None)
        if not sources.origin:
            log.warning("no origin is given, so the messages put the world's zero at 0°, 0°")
    return {
        "origin": sources.origin,
        "start_ns": its.start_ns(sources.stamp_ns),
        "dcc": its.dcc,
        "security_bytes": its.security_bytes,
        "asn1": its.asn1,
        "rate_mbps": scenario.radio.rate_mbps,
        "buildings": buildings.plain() if senses else [],
    }
