"""Which vehicles have a radio, and which behaviours each of them runs."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core import Settings, draw, matches
from ._behaviour import Behaviour, load_behaviour


@dataclass(frozen=True)
class Role:
    """A behaviour with its keywords, for the vehicles that match one of `types` or of `ids`.

    With neither, it is for all.
    """

    kind: type[Behaviour]
    arguments: Mapping[str, Any] = field(default_factory=dict)
    types: Sequence[str] = ()
    ids: Sequence[str] = ()

    def is_for(self, vehicle_id: str, vehicle_type: str) -> bool:
        if not (self.types or self.ids):
            return True
        return matches(vehicle_type, self.types) or matches(vehicle_id, self.ids)


@dataclass(frozen=True)
class Fleet:
    roles: Sequence[Role]
    equipped: float = 1.0
    always_equipped: Sequence[str] = ()  # patterns
    fixed: Collection[str] = ()  # the ids of the fixed units, which are equipped too
    site: Mapping[str, Any] = field(default_factory=dict)  # the fields of its.Site
    base_stations: Collection[
        str
    ] = ()  # the fixed units that belong to the network, and run nothing

    @classmethod
    def of(cls, settings: Settings) -> Fleet:
        roles = [Role(load_behaviour(name)) for name in settings.behaviours]
        return cls(roles, site={"origin": settings.origin})

    def is_equipped(self, seed: int, vehicle_id: str) -> bool:
        """Each id has one lot for a seed, so a larger share contains a smaller one."""
        return vehicle_id not in self.base_stations and (
            self.equipped >= 1
            or draw(seed, f"equipped/{vehicle_id}") < self.equipped * 2**64
            or vehicle_id in self.fixed
            or matches(vehicle_id, self.always_equipped)
        )
