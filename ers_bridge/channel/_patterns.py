"""Measured antenna patterns: gain in dBi against azimuth in degrees, anticlockwise from ahead."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..core import BridgeError, Floats

ISOTROPIC = [0.0]

_STEPS = 1440
_MOST_BYTES = 1_000_000
_MOST_DBI = 100
_SAME_DB = 1.0  # a turntable measures 0 and 360 degrees twice
_AZIMUTH = re.compile("azim|angle|phi|deg|°", re.I)
_GAIN = re.compile("gain|db", re.I)


def pattern_gains(kind: str, pattern: Any) -> list[float]:
    """Return evenly spaced gains for a value of `antenna_pattern_by_type`."""
    name = f"radio.antenna_pattern_by_type.{kind}"
    try:
        if isinstance(pattern, (str, Path)):
            name += f": {pattern}"
            pairs = _read(Path(pattern))
        elif isinstance(pattern, (int, float)):
            pairs = [(0, pattern)]
        else:
            pairs = list(pattern.items() if isinstance(pattern, Mapping) else pattern)
        azimuths, gains = _checked(pairs)
    except (OSError, ValueError, csv.Error) as error:
        raise BridgeError("scenario", f"{name}: {error}") from None
    return list(np.interp(np.arange(_STEPS) * 360 / _STEPS, azimuths, gains, period=360))


def _checked(pairs: list[Any]) -> tuple[Floats, Floats]:
    try:
        table = np.array(pairs, float)
    except (TypeError, ValueError):
        table = np.zeros(0)
    if table.shape[1:] != (2,) or not np.isfinite(table).all():
        raise ValueError("it needs pairs of azimuth and gain, such as [[0, 3], [180, -5]]")
    given, gains = table.T
    if abs(gains).max() > _MOST_DBI:
        raise ValueError(f"{gains[abs(gains).argmax()]:g} is no gain in dBi. The azimuth is first")
    if len(given) > 2 and abs(given).max() < 6.3:
        raise ValueError("its azimuths seem to be radians. Give them in degrees")
    azimuths, rows = np.unique(given.round(6) % 360, return_inverse=True)
    means = np.bincount(rows, gains) / np.bincount(rows)
    if (differs := abs(gains - means[rows]) > _SAME_DB).any():
        raise ValueError(f"it has several gains for the azimuth {given[differs][0]:g}")
    gaps = np.diff(azimuths, append=azimuths[0] + 360)
    if len(azimuths) > 3 and gaps.max() >= 180:
        start = azimuths[gaps.argmax()]
        raise ValueError(
            f"it has no gain from {start:g} to {start + gaps.max():g} degrees. Give a whole circle"
        )
    return azimuths, means


def _read(path: Path) -> list[Any]:
    """The table may have a header, and lines of other text before that."""
    if path.stat().st_size > _MOST_BYTES:
        raise ValueError(f"it has more than {_MOST_BYTES:,} bytes")
    raw = path.read_bytes()
    pairs: list[Any] = []
    columns = None
    for number, line in enumerate(raw.decode(json.detect_encoding(raw), "replace").splitlines(), 1):
        cells = _cells(line)
        if not cells or cells[0].startswith("#"):
            continue
        try:
            if columns is None and len([float(cell) for cell in cells]) > 2:
                break
            pairs.append([float(cells[column]) for column in columns or (0, 1)])
        except (ValueError, IndexError):
            if pairs:
                raise ValueError(f"line {number} has no azimuth and gain: {line!r:.60}") from None
            columns = _named_columns(cells) or columns
    else:
        return pairs
    raise ValueError("it has more than two columns. Name two of them azimuth_deg and gain_dbi")


def _cells(line: str) -> list[str]:
    delimiter = next((mark for mark in ";\t," if mark in line), " ")
    cells = next(csv.reader([line.strip()], delimiter=delimiter, skipinitialspace=True), [])
    cells = [cell.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _named_columns(header: list[str]) -> tuple[int, int] | None:
    gains = [column for column, name in enumerate(header) if _GAIN.search(name)]
    azimuths = [
        column
        for column, name in enumerate(header)
        if _AZIMUTH.search(name) and not re.search("elev|theta", name, re.I) and column not in gains
    ]
    return (azimuths[0], gains[0]) if len(azimuths) == len(gains) == 1 else None
