"""Which latitudes and longitudes are no positions, and what they are likely to be."""

from typing import Any

from ...core import Counters
from ._adapters import Observation
from ._geodesy import EnuFrame

_FAR_DEGREES = 10


def is_on_earth(latitude: Any, longitude: Any) -> Any:
    return (abs(latitude) <= 90) & (abs(longitude) <= 360)


def misreading(latitude: float, longitude: float) -> str:
    """Return what numbers that are not on earth look like: swapped, scaled or projected."""
    if abs(latitude) <= 180 and abs(longitude) <= 90:
        return "swapped"
    return "scaled" if abs(latitude) > 2e7 or abs(longitude) > 4e7 else "projected"


def zero_is_a_place(enu: EnuFrame, farthest_degrees: float = 0.0) -> bool:
    """Tell whether 0°, 0° is a position, and not what a receiver reports until it has a fix.

    It is one near the origin. If there is none yet, a file's other fixes decide.
    """
    if enu.origin:
        return max(map(abs, enu.origin[:2])) <= 1
    return 0 < farthest_degrees <= 1


def far_from_origin(enu: EnuFrame, latitude: float, longitude: float) -> str:
    """Return a warning if a fix is nowhere near the origin."""
    if not enu.origin or _degrees_apart(enu, latitude, longitude) < _FAR_DEGREES:
        return ""
    swapped = _degrees_apart(enu, longitude, latitude) < 1
    text = f"the fix {latitude:g}, {longitude:g} is far from the origin {enu}"
    if swapped:
        return f"{text}. Its latitude and longitude, or the origin's, look swapped"
    return f"{text}, so distances there come out too short. Give an --origin near the vehicles"


def _degrees_apart(enu: EnuFrame, latitude: float, longitude: float) -> float:
    return max(abs(latitude - enu.origin[0]), abs((longitude - enu.origin[1] + 180) % 360 - 180))


def is_usable_fix(
    observation: Observation, enu: EnuFrame, has_zero: bool, counters: Counters, stamp_ns: int
) -> bool:
    """Tell whether a message's fix is a position, and note what is wrong with it."""
    where = f"at the time {stamp_ns / 1e9:.3f} s"
    if not observation.bodies:
        counters.note("no_fix", f"a message has no fix {where}, and is left out")
        return False
    latitude, longitude, _ = observation.bodies[0].position
    if not is_on_earth(latitude, longitude):
        counters.note(
            "bad_fix",
            f"the latitude {latitude:.10g} and the longitude {longitude:.10g} {where} are no"
            f" degrees, and are left out; they look {misreading(latitude, longitude)}",
        )
        return False
    if latitude == longitude == 0 and not has_zero:
        counters.note(
            "no_fix",
            f"the fix {where} is 0°, 0°, which receivers report until they have one, so it is left"
            " out. With the origin 0,0 (--origin) it is a position",
        )
        return False
    if warning := far_from_origin(enu, latitude, longitude):
        counters.note("far_fix", warning)
    return True
