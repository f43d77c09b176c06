"""GPX: each track is a vehicle."""

import re
from collections.abc import Iterator
from datetime import timezone
from pathlib import Path

from ...core import SourceError, require_package
from ..tables import Record, open_text
from ._format import Format, from_rows


def _rows(path: Path) -> Iterator[Record]:
    require_package("reading GPX", "gpxpy")
    import gpxpy.gpx

    try:
        with open_text(path) as file:
            # A name in another encoding must not cost the positions.
            tracks = gpxpy.parse(file.read().encode(errors="replace").decode().strip()).tracks
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise SourceError(f"cannot read it as GPX: {error}") from None
    names = [(track.name or "").strip() or "vehicle" for track in tracks]
    for number, (name, track) in enumerate(zip(names, tracks, strict=True), 1):
        vehicle = name if names.count(name) == 1 else f"{name}_{number}"
        altitude = geoid = None
        for point in track.walk(only_points=True):
            if (time := point.time) is None:
                yield {"id": vehicle, "problem": "the point has no time"}
                continue
            altitude = altitude if point.elevation is None else point.elevation
            geoid = geoid if point.geoid_height is None else point.geoid_height
            yield {
                "id": vehicle,
                "time": time.replace(tzinfo=time.tzinfo or timezone.utc).isoformat(),
                "latitude": point.latitude,
                "longitude": point.longitude,
                "altitude": altitude,
                "geoid_height": geoid,
                "speed": point.speed,
                "course": point.course,
                "status.status": -1 if point.type_of_gpx_fix == "none" else 0,
            }


FORMAT = Format(
    "gpx",
    lambda path, head: head.lstrip().startswith("<") and bool(re.search(r"<gpx[\s>]", head)),
    from_rows("GPX", _rows),
)
