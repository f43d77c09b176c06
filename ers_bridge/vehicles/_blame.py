"""Names the vehicle and the behaviour that keep a run from going on."""

from __future__ import annotations

import traceback
from collections import Counter
from collections.abc import Sequence
from types import FrameType
from typing import TYPE_CHECKING

from ..ers import Model
from ._behaviour import Behaviour

if TYPE_CHECKING:
    from ._world import EventRecord, World


def describe_failure(world: World, vehicle_id: str, error: BaseException) -> str:
    where = f"a behaviour of vehicle {vehicle_id!r} failed at {world.model.time / 1e9} s"
    return f"{where}:\n" + "".join(traceback.format_exception(error)).rstrip()


def describe_loop(world: World, events: Sequence[EventRecord], limit: int) -> str:
    """Name the vehicle that scheduled most of these events, and the behaviour behind them."""
    name = Counter(one[1].name for one in events if one[1].name).most_common(1)[0][0]
    event = next(one[2] for one in reversed(events) if one[1].name == name)
    # Events do not name their behaviour, but most refer to it, or are defined in its module.
    held = [type(getattr(event, key, None)) for key in dir(event)]
    kinds = (
        [kind for kind in world.behaviours if kind in held]
        or [kind for kind in world.behaviours if kind.__module__ == type(event).__module__]
        or world.behaviours
    )
    return (
        f"more than {limit:,} events ran at {world.model.time / 1e9} s, and time did not advance:"
        f" vehicle {name!r} keeps scheduling {type(event).__name__} with no delay, in the behaviour"
        f" {' or '.join(map(_name, kinds))}. Give the event a delay, or raise max_events_at_once"
    )


def describe_hook(world: World, frame: FrameType) -> str:
    """Name the hook or event in which a thread's innermost frame is, and show its stack."""
    stack: list[tuple[FrameType, int]] = []
    for one, line in traceback.walk_stack(frame):
        if one.f_globals.get("__name__") in (Model.__module__, type(world).__module__):
            break
        stack.insert(0, (one, line))
    selves = [(one.f_locals.get("self"), one.f_code.co_name) for one, _ in stack]
    what = "a behaviour"
    if hooks := [(it, name) for it, name in selves if isinstance(it, Behaviour)]:
        what = f"{_name(type(hooks[0][0]))}.{hooks[0][1]} of vehicle {hooks[0][0].vehicle_id!r}"
    elif isinstance(running := world.running, tuple):
        what = (
            f"the event {type(running[2]).__name__} of vehicle {(running[3] or running[1]).name!r}"
        )
    shown = "".join(traceback.StackSummary.extract(iter(stack[-10:])).format()).rstrip()
    return f"{what} has not returned at {world.model.time / 1e9} s:\n{shown}"


def _name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"
