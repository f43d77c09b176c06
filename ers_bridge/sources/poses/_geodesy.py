"""Turns latitudes and longitudes into metres."""

import math
from typing import Any

import numpy as np

from ...core import SourceError
from ._adjustments import Numbers, parse_numbers

# Up to here, the earth's curve is less than 0.1 m.
_FLAT_METRES = 1000.0


class EnuFrame:
    """Turns WGS 84 into metres east, north and up of an origin: the given one, or the first fix.

    The world is flat, as buildings and fixed units are: far away, z is still the height.
    """

    def __init__(self, origin: str = "") -> None:
        self.given = bool(origin)
        self.origin: Numbers = ()
        if origin:
            self.origin = parse_numbers(origin, "origin", "latitude,longitude[,altitude]", (2, 3))
            if not (abs(self.origin[0]) <= 90 and abs(self.origin[1]) <= 360):
                raise SourceError(f"the origin {origin!r} is not latitude,longitude in degrees")

    def settle(self, latitude: float, longitude: float, altitude: float) -> None:
        """Take from the first fix what the origin lacks."""
        fix = (latitude, longitude, altitude)
        # If this fix has no altitude, the origin takes that of the first fix that has one.
        self.origin += fix[len(self.origin) : 3 if math.isfinite(altitude) else 2]

    def local(self, latitude: Any, longitude: Any, altitude: Any) -> tuple[Any, Any, Any]:
        """Convert numbers or columns. Where the altitude is unknown, z is 0."""
        # Imported here, so that a node that reads no fixes starts without it.
        import pymap3d

        origin = (*self.origin, 0.0)[:3]
        known = np.isfinite(altitude)
        altitude = np.where(known, altitude, origin[2])
        east, north, up = pymap3d.geodetic2enu(latitude, longitude, altitude, *origin)
        if (far := np.hypot(east, north) > _FLAT_METRES).any():
            below = pymap3d.geodetic2enu(latitude, longitude, origin[2], *origin)
            east, north, up = np.where(far, (*below[:2], altitude - origin[2]), (east, north, up))
        return east, north, np.where(known, up, 0.0)

    def convergence(self, latitude: Any, longitude: Any, east: Any, north: Any) -> Any:
        """Return the angle from the world's y to true north, at fixes and their places."""
        apart = np.radians((longitude - self.origin[1] + 180) % 360 - 180)
        angle = apart * np.sin(np.radians(latitude))
        return np.where(np.hypot(east, north) > _FLAT_METRES, angle, 0.0)

    def __str__(self) -> str:
        return ",".join(map(repr, self.origin))
