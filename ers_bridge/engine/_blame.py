"""Names the vehicle and the behaviour that keep a run from going on."""

from __future__ import annotations

import traceback
from collections import Counter
from collections.abc import Sequence
from types import FrameType

from ..ers import Model
from ..vehicles import Behaviour, Callback, Timer
from ._events import EventRecord
from ._world import World


def describe_failure(world: World, vehicle_id: str, error: BaseException) -> str:
    where = f"a behaviour of vehicle {vehicle_id!r} failed at {world.model.time / 1e9} s"
    return f"{where}:\n" + "".join(traceback.format_exception(error)).rstrip()


def describe_loop(world: World, events: Sequence[EventRecord], limit: int) -> str:
    """Name the vehicle that scheduled most of these events, and the behaviour behind them."""
    by_vehicle = [(simulator.name, event) for _, simulator, event, _ in events if simulator.name]
    name = Counter(name for name, _ in by_vehicle).most_common(1)[0][0]
    event = dict(by_vehicle)[name]
    # Events do not name their behaviour, but most refer to it, or are defined in its module.
    held = [getattr(event, key, None) for key in dir(event)]
    owners = [type(getattr(value, "__self__", value)) for value in held]
    kinds = (
        [kind for kind in world.behaviours if kind in owners]
        or [kind for kind in world.behaviours if kind.__module__ == type(event).__module__]
        or world.behaviours
    )
    return (
        f"more than {limit:,} events ran at {world.model.time / 1e9} s, and time did not advance:"
        f" vehicle {name!r} keeps scheduling {_event_name(event)} with no delay, in the behaviour"
        f" {' or '.join(map(_name, kinds))}. Give the event a delay, or raise max_events_at_once"
    )


def describe_hook(world: World, running: object, innermost: FrameType) -> str:
    """Name the hook or event in which a thread is, and show its stack."""
    stack: list[tuple[FrameType, int]] = []
    for frame, line in traceback.walk_stack(innermost):
        if frame.f_globals.get("__name__") in (Model.__module__, f"{__package__}._scheduler"):
            break
        stack.insert(0, (frame, line))
    what = "a behaviour"
    if isinstance(running, tuple):
        _, simulator, event, target = running
        what = f"the event {_event_name(event)} of vehicle {(target or simulator).name!r}"
    for frame, _ in stack:
        if isinstance(owner := frame.f_locals.get("self"), Behaviour):
            what = f"{_name(type(owner))}.{frame.f_code.co_name} of vehicle {owner.vehicle_id!r}"
            break
    shown = "".join(traceback.StackSummary.extract(iter(stack[-10:])).format()).rstrip()
    return f"{what} has not returned at {world.model.time / 1e9} s:\n{shown}"


def _event_name(event: object) -> str:
    if isinstance(event, (Callback, Timer)):
        return str(getattr(event.function, "__qualname__", "a timer"))
    return type(event).__name__


def _name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"
