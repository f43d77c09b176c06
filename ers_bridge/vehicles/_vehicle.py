"""A vehicle's submodel, and the sync events by which the world reaches it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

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
from ._behaviour import Behaviours

if TYPE_CHECKING:
    from ._world import World


@dataclass(eq=False, slots=True)
class Vehicle:
    """The component that says which vehicle a submodel is."""

    id: str
    type: str
    size: tuple[float, float, float]
    handle: int  # its row in the world's tables
    simulator: Simulator
    world: World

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
        behaviours = entity.add_component(Behaviours())
        for number, kind in enumerate(vehicle.world.behaviours):
            # Attach the vehicle before __init__ runs, so a subclass need not call super().
            behaviour = kind.__new__(kind)
            behaviour._vehicle, behaviour._number = vehicle, number
            kind.__init__(behaviour)
            behaviours.append(behaviour)
        for behaviour in behaviours:
            behaviour.on_spawn()


class Despawn(SyncEvent):
    def on_target_side(self) -> None:
        for behaviour in current_submodel().find_component(Behaviours):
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
        reception = Reception._make(self.__dict__.values())
        for behaviour in current_submodel().find_component(Behaviours):
            behaviour.on_packet(reception)
