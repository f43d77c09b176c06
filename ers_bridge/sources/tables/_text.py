"""Opens a trace as text, and reads its times."""

import gzip
import io
import json
import re
from decimal import Decimal
from pathlib import Path
from typing import TextIO

SECOND_NS = 1_000_000_000
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d):([0-5]\d(?:[.,]\d+)?)")
# A double holds an epoch time only to 238 ns.
NOISE_NS = 300


def open_text(path: Path, newline: str | None = "") -> TextIO:
    """Open text, gzipped or not. Invalid bytes become lone surrogates, and fail only if used."""
    raw = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
    try:
        encoding = json.detect_encoding(raw.peek(4)[:4])
    except BaseException:
        raw.close()
        raise
    return io.TextIOWrapper(raw, encoding, "surrogateescape", newline=newline)


def nanoseconds(number: str, unit_ns: Decimal | int = SECOND_NS) -> int:
    """Read a time exactly. The noise of floating point, as in 0.30000001, is taken off seconds."""
    time_ns = round(Decimal(number) * unit_ns)
    whole_ms = round(time_ns, -6)
    return whole_ms if unit_ns == SECOND_NS and abs(time_ns - whole_ms) < NOISE_NS else time_ns


def clock_nanoseconds(text: str) -> int | None:
    """Read [days:]hours:minutes:seconds, or return None."""
    if not (match := _CLOCK.fullmatch(text)):
        return None
    days, hours, minutes = (int(part or 0) for part in match.groups()[:3])
    minutes += (days * 24 + hours) * 60
    return minutes * 60 * SECOND_NS + nanoseconds(match[4].replace(",", "."))
