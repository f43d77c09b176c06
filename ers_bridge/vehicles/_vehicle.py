"""A vehicle's submodel, and the sync events by which the world reaches it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from ..core import Pose
from ..ers import (
    EventKey,
    Simulator,
    SyncEvent,
    current_submodel,
    receive_entity,
    schedule_sync_event,
    send_entity,
)
from ..radio import Reception
from ._behaviour import Behaviour, Behaviours

if TYPE_CHECKING:
    from ._world import World

Part = TypeVar("Part")


@dataclass(eq=False, slots=True)
class Vehicle:
    """The component that says which vehicle a submodel is."""

    id: str
    type: str
    size: tuple[float, float, float]
    handle: int  # its row in the world's tables
    simulator: Simulator
    world: World
    equipped: bool
    roles: Sequence[int]
    behaviours: Behaviours = field(default_factory=Behaviours)
    channels: Mapping[int, frozenset[str]] = field(default_factory=dict)  # what listen() was given
    parts: dict[Any, Any] = field(default_factory=dict)

    def part(self, kind: Callable[[Vehicle], Part]) -> Part:
        """Return what its behaviours share, which the first of them makes."""
        if kind not in self.parts:
            self.parts[kind] = kind(self)
        found: Part = self.parts[kind]
        return found

    def listens_to(self) -> set[str] | None:
        """Return the channels that one of its behaviours wants, or None for all."""
        wanted: set[str] = set()
        for number, behaviour in self.behaviours.items():
            if getattr(behaviour.on_packet, "__func__", None) is not Behaviour.on_packet:
                if number not in self.channels:
                    return None
                wanted |= self.channels[number]
        return wanted

    def pose(self) -> Pose:
        # Copy without the dataclass's constructor, which would be most of the cost.
        return tuple.__new__(Pose, self.world.poses[self.handle].tolist())

    def send_event(self, vehicle_id: str, event: SyncEvent, delay: int) -> EventKey | None:
        target = self.world.vehicles.get(vehicle_id)
        if target is None:
            return None
        self.world.model.add_dependency(self.simulator, target.simulator)
        return schedule_sync_event(delay, target.simulator.id, event)


class Arrivals(dict[str, Vehicle]):
    """The world's component that holds vehicles until their Spawn has run."""


@dataclass
class Spawn(SyncEvent):
    id: str

    def on_sender_side(self) -> None:
        world = current_submodel()
        entity = world.create_entity(self.id)
        entity.add_component(world.find_component(Arrivals).pop(self.id))
        send_entity(entity)

    def on_target_side(self) -> None:
        entity = receive_entity()
        vehicle = entity.get_component(Vehicle)
        behaviours = entity.add_component(vehicle.behaviours)
        for number in vehicle.roles:
            role = vehicle.world.fleet.roles[number]
            # Attach the vehicle before __init__ runs, so a subclass need not call super().
            behaviour = role.kind.__new__(role.kind)
            behaviour._vehicle, behaviour._number = vehicle, number
            if role.kind._channels is not None:
                Behaviour.listen(behaviour, *role.kind._channels)
            # Copy the keywords, so that no two vehicles share a list.
            role.kind.__init__(behaviour, **(role.arguments and copy.deepcopy(role.arguments)))
            behaviours[number] = behaviour
        for behaviour in behaviours.values():
            behaviour.on_spawn()


class Despawn(SyncEvent):
    def on_target_side(self) -> None:
        for behaviour in current_submodel().find_component(Behaviours).values():
            behaviour.on_despawn()


@dataclass
class Move(SyncEvent):
    behaviour: int

    def on_target_side(self) -> None:
        behaviour = current_submodel().find_component(Behaviours)[self.behaviour]
        behaviour.on_move(behaviour._vehicle.pose())


@dataclass
class Receive(SyncEvent):
    packet_id: int
    sender: str
    receiver: str
    channel: str
    payload: bytes
    made_ns: int
    air_ns: int
    arrived_ns: int
    rssi_dbm: float

    def on_target_side(self) -> None:
        reception = Reception._make(self.__dict__.values()).for_behaviour()
        vehicle = current_submodel().find_component(Vehicle)
        for number, behaviour in vehicle.behaviours.items():
            if number not in vehicle.channels or self.channel in vehicle.channels[number]:
                behaviour.on_packet(reception)
