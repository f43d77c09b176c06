"""A Simulator's state: entities, their components and a random stream."""

from __future__ import annotations

import random
from typing import TYPE_CHECKING, Any, TypeVar

from ._context import UsageError, context

if TYPE_CHECKING:
    from ._model import Simulator

_Component = TypeVar("_Component")


class Submodel:
    """The state of one Simulator. Every use needs that Simulator entered."""

    __slots__ = ("_entities", "_random", "_simulator")

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._entities: dict[Entity, None] = {}
        self._random: random.Random | None = None

    @property
    def random(self) -> random.Random:
        """A stream that depends on the model's seed and the Simulator's name alone."""
        self._check_entered()
        # Made on first use, because its state takes 2.5 KB.
        if self._random is None:
            self._random = random.Random(f"{self._simulator._model.seed}/{self._simulator.name}")
        return self._random

    def create_entity(self, name: str = "") -> Entity:
        """Return a new entity with no components."""
        self._check_entered()
        return self._adopt(Entity(name))

    def destroy_entity(self, entity: Entity) -> None:
        """Remove an entity of this submodel for good."""
        self._check_entered()
        entity._check_entered()
        del self._entities[entity]
        entity._owner = None

    def entities(self, *having: type) -> list[Entity]:
        """Return the entities that have a component of each given type, oldest first."""
        self._check_entered()
        return [e for e in self._entities if all(kind in e._components for kind in having)]

    def find_component(self, kind: type[_Component]) -> _Component:
        """Return this type's component on the oldest entity that has one, or raise KeyError."""
        self._check_entered()
        for entity in self._entities:
            if kind in entity._components:
                component: _Component = entity._components[kind]
                return component
        raise KeyError(f"no entity of {self._simulator.name!r} has a {kind.__name__}")

    def _adopt(self, entity: Entity) -> Entity:
        self._entities[entity] = None
        entity._owner = self
        return entity

    def _check_entered(self) -> None:
        if context().simulator is not self._simulator:
            raise UsageError(
                f"the submodel of {self._simulator.name!r} is not entered: use"
                " `with simulator.enter():`, or from another simulator's event, a sync event"
            )


class Entity:
    """A thing in a submodel. It holds at most one component of each type."""

    __slots__ = ("_components", "_owner", "name")

    def __init__(self, name: str) -> None:
        self.name = name
        self._components: dict[type, Any] = {}
        self._owner: Submodel | None = None

    def __repr__(self) -> str:
        return f"<Entity {self.name!r}>"

    def add_component(self, component: _Component) -> _Component:
        """Attach any object, and return it."""
        if self.has_component(type(component)):
            raise ValueError(f"{self!r} has a {type(component).__name__} already; remove it first")
        self._components[type(component)] = component
        return component

    def has_component(self, kind: type) -> bool:
        """Tell whether there is a component of exactly this type."""
        self._check_entered()
        return kind in self._components

    def get_component(self, kind: type[_Component]) -> _Component:
        """Return the component of exactly this type, or raise KeyError."""
        if not self.has_component(kind):
            raise KeyError(f"{self!r} has no {kind.__name__}; attach one with add_component()")
        component: _Component = self._components[kind]
        return component

    def remove_component(self, kind: type[_Component]) -> _Component:
        """Detach and return the component of exactly this type, or raise KeyError."""
        component = self.get_component(kind)
        del self._components[kind]
        return component

    def _check_entered(self) -> None:
        if self._owner is None:
            raise UsageError(
                f"{self!r} was destroyed or sent away; a sent one is taken with receive_entity()"
            )
        self._owner._check_entered()
