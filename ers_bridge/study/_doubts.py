"""Warns of a scenario that ran, but probably not as its author meant."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core import Floats, log, matches
from ..radio import packet_warnings
from ..vehicles import Observer, Step
from ._prepared import Prepared


class Doubts(Observer):
    def __init__(self, prepared: Prepared) -> None:
        self._buildings = prepared.buildings.outlines
        scenario = prepared.scenario
        patterns = {
            ("always_equipped", "id"): scenario.keys.always_equipped,
            ("radio.power_by_id", "id"): list(scenario.radio.power_by_id),
            ("radio.power_by_type", "type"): list(scenario.radio.power_by_type),
        }
        for name, entry in scenario.behaviours.items():
            patterns[f"behaviours.{name}.ids", "id"] = entry.get("ids", ())
            patterns[f"behaviours.{name}.types", "type"] = entry.get("types", ())
        self._unmatched = [(*where, one) for where, some in patterns.items() for one in some]

    def on_step(self, step: Step) -> None:
        if step.spawned:
            self._unmatched = [
                (key, field, pattern)
                for key, field, pattern in self._unmatched
                if not any(matches(getattr(one, field), [pattern]) for one in step.spawned)
            ]

    def warn(self, summary: Mapping[str, Any], bounds: Floats) -> None:
        """`bounds` are the least and the greatest x and y of the vehicles."""
        for key, field, pattern in self._unmatched:
            log.warning("%s has %r, but it matches the %s of no vehicle", key, pattern, field)
        for warning in packet_warnings(summary["packets"]):
            log.warning("%s", warning)
        if not summary["vehicles"]:
            log.warning("no vehicle was there; check the sources' `area`")
        elif not summary["packets"]["offered"]:
            log.warning("no packet was sent: no vehicle is equipped, or no behaviour sends one")
        elif summary["packets"]["sent"] and not summary["measured_packets"]:
            log.warning("no packet was measured; check measure.after_s and measure.senders_within")
        elif summary["measured_packets"] and not summary["pairs"]:
            log.warning(
                "no sender had another equipped vehicle within measure.max_m, so there is no"
                " delivery ratio. To give a lone vehicle a partner, add a `fixed` unit or a source"
            )
        if self._buildings and summary["vehicles"]:
            corners = np.concatenate(self._buildings)
            if (corners.min(axis=0) > bounds[1] + 100).any() or (
                corners.max(axis=0) < bounds[0] - 100
            ).any():
                log.warning("no building is near the vehicles; are they in the same coordinates?")
