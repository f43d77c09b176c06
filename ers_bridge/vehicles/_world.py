"""The world's submodel: turns each delta into events, and holds what the client is told."""

from __future__ import annotations

import traceback
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import EMPTY, BridgeError, Rows, with_room
from ..ers import LocalEvent, Model, Simulator, SyncEvent, schedule_local_event, schedule_sync_event
from ..radio import Outbox, Reception
from ._behaviour import Behaviour
from ._blame import describe_failure, describe_loop
from ._delta import Delta, compare
from ._feed import StepInput, Waiting
from ._fleet import Fleet
from ._vehicle import Arrivals, Despawn, Move, Part, Receive, Spawn, Vehicle
from ._watch import Watch

# An event that ran: its time, the kernel Simulator that scheduled it, itself, and its target. A
# vehicle's Simulator is named by its id, and the world's name is empty.
EventRecord = tuple[int, Simulator, LocalEvent | SyncEvent, Simulator | None]

Record = tuple[int, str, str, float]  # a time, a vehicle, a name and a value

_SLICE_NS = 1_000_000_000
_EVENTS_IN_A_BATCH = 10_000
_DEPARTED_REMEMBERED = 10_000


@dataclass
class ApplyPoses(LocalEvent):
    """Comes first at a step's time, so that all events of that time see the new poses."""

    world: World
    delta: Delta

    def on_event(self) -> None:
        self.world.apply_poses(self.delta)


@dataclass
class ExchangeVehicles(LocalEvent):
    """Comes after the Despawn events, so that an id can leave and arrive in one step."""

    world: World
    delta: Delta

    def on_event(self) -> None:
        self.world.exchange_vehicles(self.delta)


class _Stop(BaseException):
    """Carries an error of ours through the kernel, so that no behaviour is blamed for it."""


class World:
    """One session's ERS model: a kernel Simulator for the world, and one for each vehicle."""

    def __init__(
        self,
        *,
        seed: int,
        fleet: Fleet,
        radio: Outbox,
        max_events_at_once: int,
        on_events: Callable[[list[EventRecord]], None],
    ) -> None:
        self.fleet = fleet
        self.behaviours = behaviours = [role.kind for role in fleet.roles]
        self.radio = radio
        self.watches = [Watch(active=kind.on_move is not Behaviour.on_move) for kind in behaviours]
        self.vehicles: dict[str, Vehicle] = {}
        self.records: list[Record] = []  # from Behaviour.record(), until the run takes them
        self.retuned: dict[str, Vehicle] = {}  # those that have called listen() in this step

        # What the client is told after advance().
        self.snapshot = EMPTY
        self.handles: Rows = np.zeros(0, np.intp)
        self.spawned: list[Vehicle] = []
        self.despawned: list[str] = []

        # These are indexed by handle: a vehicle keeps its row, whatever the snapshots' order.
        self.poses = np.zeros((0, 6))
        self.serials = np.zeros(0, "<u8")  # counts the spawns
        self.poses_ns = self.pose_version = 0  # when `poses` were set, and how often they have been
        self._parts: dict[Any, Any] = {}
        self._by_handle: dict[int, Vehicle] = {}
        self._free_handles: list[int] = []
        self._spawns = 0
        self._departed: OrderedDict[str, None] = OrderedDict()

        self._on_events = on_events
        self._events: list[EventRecord] = []
        self._max_events_at_once = max_events_at_once
        self._instant = (0, 0)  # a time, and the vehicles' events that have run at it
        self._waiting: Waiting = lambda reason: None
        self._finishing: Behaviour | None = None
        events, batch = self._events, min(_EVENTS_IN_A_BATCH, max_events_at_once)

        def trace(*event: Any) -> None:
            if len(events) >= batch:
                self._end_batch()
            events.append(event)

        self.model = Model(seed, trace=trace)
        self._simulator = self.model.add_simulator("")
        with self._simulator.enter() as submodel:
            self._arrivals = submodel.create_entity("world").add_component(Arrivals())

    @property
    def running(self) -> EventRecord | Behaviour | None:
        """The event that runs now, or the behaviour that finishes. Any thread may look."""
        return next(iter(self._events[-1:]), self._finishing)

    def part(self, kind: Callable[[World], Part]) -> Part:
        """Return what the behaviours of all vehicles share, which the first of them makes."""
        if kind not in self._parts:
            self._parts[kind] = kind(self)
        found: Part = self._parts[kind]
        return found

    def advance(
        self, time_ns: int, given: StepInput, receptions: Sequence[Reception], waiting: Waiting
    ) -> None:
        """Run the model to `time_ns`, at which the vehicles are those of the given snapshot."""
        self.spawned, self.despawned, self._waiting = [], [], waiting
        model, snapshot = self.model, EMPTY if given.snapshot is None else given.snapshot
        self.retuned.clear()
        self.deliver(receptions)
        with self._simulator.enter():
            delta = compare(self.snapshot, snapshot, given.afresh, given.restarted)
            self.snapshot = delta.snapshot
            if len(delta.snapshot) or len(delta.departed):
                schedule_local_event(time_ns - model.time, ApplyPoses(self, delta), priority=-1)

        # Run a second at a time, so that a long leap stops soon if its client leaves.
        while (due := model.next_event_time()) is not None and due + _SLICE_NS < time_ns:
            self._run_until(due + _SLICE_NS)
            waiting(f"the behaviours have reached {model.time / 1e9:g} s")
        self._run_until(time_ns)

    def deliver(self, receptions: Iterable[Reception]) -> None:
        """Schedule each reception into its receiver, if that is there."""
        now_ns = self.model.time
        with self._simulator.enter():
            for reception in receptions:
                if (receiver := self.vehicles.get(reception.receiver)) is not None:
                    delay = reception.arrived_ns - now_ns
                    schedule_sync_event(delay, receiver.simulator.id, Receive(*reception))

    def apply_poses(self, delta: Delta) -> None:
        self.poses_ns, self.pose_version = self.model.time, self.pose_version + 1
        staying = delta.sources >= 0
        poses = delta.snapshot.poses
        exchange = len(delta.departed) > 0 or not staying.all()
        if exchange:
            handles, poses = self.handles[delta.sources[staying]], poses.compress(staying, axis=0)
            for handle in self.handles[delta.departed].tolist():
                schedule_sync_event(0, self._by_handle[handle].simulator.id, Despawn())
            schedule_local_event(0, ExchangeVehicles(self, delta), priority=1)
        else:
            handles = self.handles = self.handles[delta.sources]
        if self.behaviours:
            self.poses[handles] = poses
        for number, watch in enumerate(self.watches):
            move = Move(number)
            for handle in watch.moved(handles, poses):
                schedule_sync_event(0, self._by_handle[handle].simulator.id, move)

    def exchange_vehicles(self, delta: Delta) -> None:
        self.pose_version += 1
        new = delta.sources < 0
        arriving = delta.snapshot.take(np.flatnonzero(new))
        # Handles are given out before the departed free theirs, so that none changes hands
        # within one response.
        handles = np.empty(len(new), np.intp)
        handles[~new] = self.handles[delta.sources[~new]]
        handles[new] = new_handles = self._new_handles(len(arriving))

        for handle in self.handles[delta.departed].tolist():
            self._remove(self._by_handle.pop(handle))
        self.handles = handles

        self.poses[new_handles] = arriving.poses
        self.serials[new_handles] = np.arange(self._spawns, self._spawns + len(arriving))
        self._spawns += len(arriving)
        for watch in self.watches:
            watch.start(new_handles, arriving.poses)
        columns = (arriving.ids, arriving.types, arriving.sizes, new_handles)
        for name, kind, size, handle in zip(*(column.tolist() for column in columns), strict=True):
            self._add(name.decode(), kind.decode(), tuple(size), handle)

    def absence(self, vehicle_id: str) -> str | None:
        """Return why a vehicle cannot send, or None if it is there."""
        if vehicle_id in self.vehicles:
            return None
        return "departed_sender" if vehicle_id in self._departed else "unknown_sender"

    def each_behaviour(self) -> Iterator[Behaviour]:
        """Yield the behaviours of all vehicles, each with its vehicle entered."""
        for vehicle in self.vehicles.values() if self.behaviours else ():
            with vehicle.simulator.enter():
                if vehicle.id not in self._arrivals:  # a step may have been cut short
                    yield from vehicle.behaviours.values()

    def finish(self) -> None:
        for behaviour in self.each_behaviour():
            try:
                self._finishing = behaviour
                behaviour.on_finish()
            except (Exception, SystemExit) as error:
                message = describe_failure(self, behaviour.vehicle_id, error)
                raise BridgeError("behaviour", message) from error
            finally:
                self._finishing = None

    def _new_handles(self, count: int) -> Rows:
        free = self._free_handles
        made = len(self._by_handle) + len(free)
        handles = [free.pop() for _ in range(min(count, len(free)))]
        needed = made + count - len(handles)
        self.poses = with_room(self.poses, needed)
        self.serials = with_room(self.serials, needed)
        return np.array([*handles, *range(made, needed)], np.intp)

    def _add(self, name: str, kind: str, size: tuple[float, float, float], handle: int) -> None:
        simulator = self.model.add_simulator(name)
        self.model.add_dependency(self._simulator, simulator)
        equipped, roles = self.fleet.is_equipped(self.model.seed, name), []
        for number, role in enumerate(self.fleet.roles):
            if equipped and role.is_for(name, kind):
                roles.append(number)
            else:
                self.watches[number].ignore(handle)
        vehicle = Vehicle(name, kind, size, handle, simulator, self, equipped, roles)
        self.vehicles[name] = self._by_handle[handle] = self._arrivals[name] = vehicle
        self.spawned.append(vehicle)
        schedule_sync_event(0, simulator.id, Spawn(name))

    def _remove(self, vehicle: Vehicle) -> None:
        self.model.remove_simulator(vehicle.simulator)
        del self.vehicles[vehicle.id]
        self._free_handles.append(vehicle.handle)
        self.despawned.append(vehicle.id)
        self._departed[vehicle.id] = None
        self._departed.move_to_end(vehicle.id)
        if len(self._departed) > _DEPARTED_REMEMBERED:
            self._departed.popitem(last=False)

    def _run_until(self, time_ns: int) -> None:
        with self.running_events():
            self.model.run_until(time_ns)

    @contextmanager
    def running_events(self) -> Iterator[None]:
        """Run the model inside this: it blames a behaviour that fails, and hands over events."""
        try:
            yield
        except _Stop as stop:
            raise stop.args[0] from None
        except (Exception, SystemExit) as error:
            if not self._events or (isinstance(error, BridgeError) and error.code == "scenario"):
                raise
            _, simulator, _, target = self._events[-1]
            frames = traceback.walk_tb(error.__traceback__)
            if target and any(frame.f_code.co_name == "on_target_side" for frame, _ in frames):
                simulator = target
            if simulator is self._simulator:
                raise
            raise BridgeError("behaviour", describe_failure(self, simulator.name, error)) from error
        finally:
            self._hand_over_events()

    def _refuse_loop(self) -> None:
        """Count the vehicles' events of this instant that are not yet handed over."""
        time_ns, count = self.model.time, 0
        if self._events and self._events[-1][0] == time_ns:
            count = sum(one[0] == time_ns and bool(one[1].name) for one in self._events)
            count += self._instant[1] if self._instant[0] == time_ns else 0
        self._instant = time_ns, count
        if count > self._max_events_at_once:
            message = describe_loop(self, self._events, self._max_events_at_once)
            raise BridgeError("behaviour", message)

    def _end_batch(self) -> None:
        """Between two events of a long step: free their memory, and stop a loop or a lost run."""
        try:
            self._refuse_loop()
            self._hand_over_events()
            self._waiting(f"the behaviours have reached {self.model.time / 1e9:g} s")
        except Exception as error:
            raise _Stop(error) from None

    def _hand_over_events(self) -> None:
        events = self._events.copy()
        self._events.clear()
        self._on_events(events)
