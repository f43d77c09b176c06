"""NMEA 0183: one receiver's RMC and GGA sentences."""

import itertools
import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from ...core import require_package
from ..tables import Record
from ._format import Format, from_rows, numbered_lines

# A logger may put its own time before a sentence, or after it.
_SENTENCE = re.compile(r"\$[A-OQ-Z][A-Z](?:RMC|GGA),[^*$]*(?:\*[0-9A-Fa-f]{2})?")
_DAY_S = 86_400
_FIRST_DAY = date(1970, 1, 1)


def _sentences(path: Path) -> Iterator[dict[str, Any]]:
    require_package("reading NMEA", "pynmea2")
    import pynmea2

    has_checksums = False  # then a sentence with none is cut off
    for line, text in numbered_lines(path):
        if match := _SENTENCE.search(text):
            has_checksums |= "*" in match[0]
            try:
                yield {"line": line} | _fields(pynmea2.parse(match[0], check=has_checksums))
            except (pynmea2.ParseError, ArithmeticError, AttributeError, TypeError, ValueError):
                yield {"line": line, "problem": "the sentence is damaged, or fails its checksum"}


def _fields(sentence: Any) -> dict[str, Any]:
    is_rmc = sentence.sentence_type == "RMC"
    if not (sentence.status == "A" if is_rmc else sentence.gps_qual) or not sentence.lat:
        return {"status.status": -1}
    time = sentence.timestamp
    seconds = time.hour * 3600 + time.minute * 60 + Decimal(sentence.data[0][4:])
    fields = {"clock": seconds, "latitude": sentence.latitude, "longitude": sentence.longitude}
    if not is_rmc:
        return fields | {"altitude": sentence.altitude, "geoid_height": sentence.geo_sep or None}
    day = (sentence.datestamp - _FIRST_DAY).days if sentence.datestamp else None
    return fields | {"day": day, "speed_kn": sentence.spd_over_grnd, "course": sentence.true_course}


def _rows(path: Path) -> Iterator[Record]:
    """Join the sentences of one moment. Only RMC has a date, so GGA takes its neighbour's."""
    dated = next((fields for fields in _sentences(path) if fields.get("day") is not None), {})
    last_s = dated.get("day", 0) * _DAY_S + dated.get("clock", 0)
    heights = {"altitude": None, "geoid_height": None}  # the last that were given
    has_time = bool(dated)
    for clock, sentences in itertools.groupby(_sentences(path), lambda row: row.get("clock")):
        if clock is None:
            for fields in sentences:
                yield {"time_s": None, "latitude": None, "longitude": None} | fields
            continue
        items = (item for fields in reversed(list(sentences)) for item in fields.items())
        row = {key: value for key, value in items if value is not None}
        day = row.pop("day", round((last_s - clock) / _DAY_S) if has_time else 0)
        last_s, has_time = day * _DAY_S + row.pop("clock"), True
        heights = {name: row.get(name, last) for name, last in heights.items()}
        yield row | {"id": "vehicle", "time_s": last_s} | heights


def _fits(path: Path, head: str) -> bool:
    return bool(re.search(r"^.{0,40}\$[A-OQ-Z][A-Z](RMC|GGA|GSV|GSA),", head, re.MULTILINE))


FORMAT = Format("nmea", _fits, from_rows("NMEA", _rows))
