"""Writes tables as CSV that any spreadsheet opens safely."""

import csv
import io
import math
from collections.abc import Mapping
from typing import Any

from ._arrays import Table

Columns = Mapping[str, Table]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def rounded(value: float) -> float | None:
    """Keep nine digits, so that the order of a sum does not show. NaN becomes None."""
    return None if math.isnan(value) else float(f"{value:.9g}")


def guarded(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would take for a formula."""
    return "'" + text if text.startswith(_FORMULA_STARTS) else text


def cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.9g}"
    return guarded(value) if isinstance(value, str) else str(value)


def csv_text(columns: Columns) -> str:
    text = io.StringIO()
    rows = [columns, *zip(*(column.tolist() for column in columns.values()), strict=True)]
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()
