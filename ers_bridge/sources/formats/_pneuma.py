"""pNEUMA: a row for each vehicle, in which the header's last columns repeat for each sample."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from ...core import SourceError
from ..tables import Record
from ._format import Format, from_rows, numbered_lines

_HEADER = re.compile(r'track_id"? *([;,\t])[ "]*type\W+traveled_d\W+avg_speed\W+lat', re.IGNORECASE)
_VEHICLE_COLUMNS = 4


def _cells(text: str, separator: str) -> list[str]:
    cells = next(
        csv.reader([text.rstrip(f"{separator} ")], delimiter=separator, skipinitialspace=True)
    )
    # A spreadsheet that separates by semicolons may write decimal commas.
    return [cell.strip().replace(",", ".") for cell in cells]


def _rows(path: Path) -> Iterator[Record]:
    lines = numbered_lines(path)
    header = next(filter(None, (_HEADER.search(text) for _, text in lines)), None)
    if not header:
        raise SourceError("it has no header that starts with track_id; type; traveled_d")
    separator = header[1]
    names = _cells(header.string.lower(), separator)[_VEHICLE_COLUMNS:]
    names = ["speed_kmh" if name == "speed" else name for name in names]
    for line, text in lines:
        if text.count('"') % 2:
            raise SourceError(f"line {line}: a quote is not closed")
        if not (cells := _cells(text, separator)) or _HEADER.search(text[:100]):
            continue
        vehicle = {"line": line} | dict(zip(("id", "type"), cells, strict=False))
        for first in range(_VEHICLE_COLUMNS, max(len(cells), _VEHICLE_COLUMNS + 1), len(names)):
            if len(sample := cells[first : first + len(names)]) == len(names):
                yield vehicle | dict(zip(names, sample, strict=True))
            else:
                yield vehicle | {"problem": "its last sample is cut off"}


FORMAT = Format("pneuma", lambda path, head: bool(_HEADER.search(head)), from_rows("pNEUMA", _rows))
