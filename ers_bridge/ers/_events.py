"""The two kinds of event, and the rule that a sync event holds only plain values."""

from __future__ import annotations

import copy
import enum
import numbers
from typing import Any, TypeVar


class LocalEvent:
    """Something that happens inside one submodel. It may hold any data."""

    __slots__ = ()

    def on_event(self) -> None:
        """Run at the event's time, with the scheduling Simulator entered."""
        raise NotImplementedError(f"{type(self).__name__} must define on_event(self)")


class SyncEvent:
    """Something that passes from one submodel to another.

    Its fields are plain values: None, numbers, str, bytes, enums, and tuples of those. They are
    copied when the event is scheduled.
    """

    def on_sender_side(self) -> None:
        """Run at the event's time, with the sender entered."""

    def on_target_side(self) -> None:
        """Run directly after the sender side, on the same data, with the target entered."""


class Immutable:
    """The base of our own frozen values, which count as plain."""


_PLAIN = frozenset({type(None), bool, int, float, str, bytes})
_Sync = TypeVar("_Sync", bound=SyncEvent)


def _is_plain(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, (numbers.Number, str, bytes, enum.Enum, Immutable))


def fields(event: SyncEvent) -> dict[str, Any]:
    """Return the event's data by name, whether it is kept in slots or not."""
    if not hasattr(event, "__slots__"):
        return event.__dict__
    names = (name for cls in type(event).__mro__ for name in cls.__dict__.get("__slots__", ()))
    return event.__dict__ | {name: getattr(event, name) for name in names if hasattr(event, name)}


def check_plain(event: SyncEvent) -> None:
    """Refuse an event through which two submodels could share an object."""
    data = fields(event)
    # A fast path: nearly all fields have one of a few plain types, and one call checks them all.
    if _PLAIN.issuperset(map(type, data.values())):
        return
    for name, value in data.items():
        if not _is_plain(value):
            raise TypeError(
                f"{type(event).__name__}.{name} holds a {type(value).__name__}, but the fields of"
                " a sync event must be plain values. Use numbers, str, bytes or tuples of those,"
                " or pass objects as the components of an entity, with send_entity()"
            )


def copied(event: _Sync) -> _Sync:
    """Return a checked copy of the event."""
    check_plain(event)
    if hasattr(event, "__slots__"):
        return copy.copy(event)
    # Five times as quick as copy.copy.
    clone = object.__new__(type(event))
    clone.__dict__.update(event.__dict__)
    return clone
