"""Warns of a scenario that ran, but probably not as its author meant."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core import Floats, log, matches
from ..engine import Observer, Role, Step
from ..ers import seconds
from ..its import DenmService
from ..radio import packet_warnings
from ..vehicles import HazardWarning
from ._loaded import LoadedScenario


class _Trigger:
    """Follows the vehicles that are to raise a behaviour's warning at its `at_s`."""

    def __init__(self, name: str, number: int, role: Role) -> None:
        self.key, self._number = f"behaviours.{name}.with", number
        origins = role.arguments["origins"]
        self.origins: list[str] = [origins] if isinstance(origins, str) else list(origins)
        self.at_s: float = role.arguments.get("at_s", 1)
        self.raisers: set[str] = set()

    def on_step(self, step: Step) -> None:
        if step.time_ns <= seconds(self.at_s):
            self.raisers.difference_update(step.despawned)
            self.raisers.update(
                vehicle.id
                for vehicle in step.spawned
                if self._number in vehicle.roles and matches(vehicle.id, self.origins)
            )

    def warn(self, duration_s: float) -> None:
        if self.at_s > duration_s:
            log.warning("%s.at_s is %g, but the run ends at %g s", self.key, self.at_s, duration_s)
            return
        for pattern in self.origins:
            if not any(matches(name, [pattern]) for name in self.raisers):
                log.warning(
                    "%s.origins has %r, but no such vehicle runs that behaviour at %g s",
                    *(self.key, pattern, self.at_s),
                )


class ScenarioLint(Observer):
    def __init__(self, loaded: LoadedScenario) -> None:
        self._buildings = loaded.buildings.outlines
        scenario = loaded.scenario
        patterns = {
            ("always_equipped", "id"): scenario.keys.always_equipped,
            ("pcap_heard_by", "id"): scenario.keys.pcap_heard_by,
        }
        for key, value in scenario.radio.keys_in_use().items():
            if key.endswith(("_by_id", "_by_type")):
                patterns[f"radio.{key}", key.rpartition("_")[2]] = list(value)
        for name, entry in scenario.behaviours.items():
            patterns[f"behaviours.{name}.ids", "id"] = entry.get("ids", ())
            patterns[f"behaviours.{name}.types", "type"] = entry.get("types", ())
        self._unmatched = [(*key, text) for key, texts in patterns.items() for text in texts]
        roles = zip(scenario.behaviours, loaded.fleet.roles, strict=True)
        self._triggers = [
            _Trigger(name, number, role)
            for number, (name, role) in enumerate(roles)
            if issubclass(role.kind, (HazardWarning, DenmService)) and role.arguments.get("origins")
        ]

    def on_step(self, step: Step) -> None:
        for trigger in self._triggers:
            trigger.on_step(step)
        if equipped := [vehicle for vehicle in step.spawned if vehicle.equipped]:
            self._unmatched = [
                (key, field, pattern)
                for key, field, pattern in self._unmatched
                if not any(matches(getattr(vehicle, field), [pattern]) for vehicle in equipped)
            ]

    def warn(self, summary: Mapping[str, Any], bounds: Floats) -> None:
        """`bounds` are the least and the greatest x and y of the vehicles."""
        for key, field, pattern in self._unmatched:
            log.warning(
                "%s has %r, but it matches the %s of no vehicle with a radio", key, pattern, field
            )
        for trigger in self._triggers:
            trigger.warn(summary["duration_s"])
        for warning in packet_warnings(summary["packets"]):
            log.warning("%s", warning)
        if not summary["vehicles"]:
            log.warning("no vehicle was there; check the sources' `area`")
        elif not summary["packets"]["offered"]:
            log.warning("no packet was sent: no vehicle is equipped, or no behaviour sends one")
        elif summary["packets"]["sent"] and not summary["measured_packets"]:
            log.warning(
                "no packet was measured, from %g s on; check measure.after_s and"
                " measure.senders_within",
                summary["warm_up_s"],
            )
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
