"""GeoLife's .plt files: six lines of header, and then one person's or vehicle's fixes."""

from collections.abc import Iterator
from pathlib import Path

from ..tables import Record
from ._format import Format, from_rows, numbered_lines

_HEADER_LINES = 6
_NO_ALTITUDE = "-777"


def _rows(path: Path) -> Iterator[Record]:
    feet = None
    for line, text in list(numbered_lines(path))[_HEADER_LINES:]:
        if len(cells := text.rstrip(",").split(",")) != 7:
            yield {"line": line, "problem": "it is not 7 values between commas"}
            continue
        latitude, longitude, _, altitude, _, date, time = map(str.strip, cells)
        if altitude.partition(".")[0] != _NO_ALTITUDE:
            feet = altitude
        yield {
            "line": line,
            "id": "vehicle",
            "time": f"{date} {time}",
            "latitude": latitude,
            "longitude": longitude,
            "altitude_ft": feet,
        }


FORMAT = Format(
    "geolife",
    lambda path, head: head.lstrip().lower().startswith("geolife trajectory"),
    from_rows("a GeoLife trajectory", _rows),
)
