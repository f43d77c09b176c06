"""TUM trajectories: a time, a position and a quaternion on each line."""

import math
from pathlib import Path

from ...core import Settings
from ..tables import CsvTable, read_table
from ..timeline import Contents
from ._format import Format, first_numbers, suffix_of

_COLUMNS = ("time", "x", "y", "z", "qx", "qy", "qz", "qw")


def _fits(path: Path, head: str) -> bool:
    numbers = first_numbers(head)
    has_quaternion = len(numbers) == 8 and abs(math.hypot(*numbers[4:]) - 1) < 0.01
    # A comment may be a header that gives the columns another order.
    is_named = any("qw" in line and "qz qw" not in line for line in head.splitlines())
    return (suffix_of(path) == ".tum" or has_quaternion) and not is_named


def _read(path: Path, settings: Settings) -> Contents:
    table = CsvTable(path, settings.columns, _COLUMNS)
    return read_table(path, table, settings, "a TUM trajectory")


FORMAT = Format("tum", _fits, _read)
