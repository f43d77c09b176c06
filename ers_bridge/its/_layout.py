"""A layout says where a message's fields are in an ASN.1 value, for writing and for reading.

It is the value itself, as nested dicts, with a Field in place of each part that varies.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ._messages import NO_HEADING


class Field(NamedTuple):
    name: str  # in the message
    enumeration: Sequence[str] = ()  # if the message has an index into these names


# A simulated position has no confidence, so each is "unavailable".
POSITION = {
    "latitude": Field("latitude"),
    "longitude": Field("longitude"),
    "positionConfidenceEllipse": {
        "semiMajorConfidence": 4095,
        "semiMinorConfidence": 4095,
        "semiMajorOrientation": NO_HEADING,
    },
    "altitude": {"altitudeValue": Field("altitude"), "altitudeConfidence": "unavailable"},
}


def filled(layout: Any, message: Any) -> Any:
    """Return the ASN.1 value of a message."""
    if isinstance(layout, Field):
        value = getattr(message, layout.name)
        return layout.enumeration[value] if layout.enumeration else value
    if isinstance(layout, dict):
        return {key: filled(part, message) for key, part in layout.items()}
    return layout


def fields_in(layout: Any, value: Any) -> dict[str, Any]:
    """Return the message's fields that an ASN.1 value has."""
    if isinstance(layout, Field):
        return {layout.name: layout.enumeration.index(value) if layout.enumeration else value}
    found: dict[str, Any] = {}
    for key in layout.keys() & value.keys() if isinstance(layout, dict) else ():
        found |= fields_in(layout[key], value[key])
    return found
