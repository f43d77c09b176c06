"""Reads the numbers and times of a CSV trace, in the forms that people save them in."""

from __future__ import annotations

import itertools
import math
import re
import statistics
import unicodedata
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone
from decimal import Decimal

from dateutil.parser import isoparse

from ...core import SourceError
from ._csv_columns import Column, factor, squeezed
from ._text import SECOND_NS, clock_nanoseconds, nanoseconds

BLANKS = frozenset(("", "nan", "na", "n/a", "null", "none"))

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_GROUPED = {
    group: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([.,]\d*)?") for group in ".,' "
}
_DATE = re.compile(r"(\d{4})[-/.](\d\d)[-/.](\d\d)[T ]+(.*?) *(Z|UTC|[-+][\d:]+)?")
_PACKED_DATE = re.compile(
    r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)[T_ ]?([0-2]\d)([0-5]\d)(?:([0-5]\d)[.,]?(\d*))?"
)
_PACKED_CLOCK = re.compile(r"([01]\d|2[0-3])([0-5]\d)([0-5]\d(?:\.\d+)?)")
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_LATEST_NS = 2**32 * SECOND_NS
_HALF_A_DAY_NS = 43_200 * SECOND_NS


def decimal_mark(cells: Iterable[tuple[int, int, str]], separator: str) -> tuple[str, str]:
    """Return the decimal mark of the first unambiguous number (not 1,234), and any warning.

    Each cell comes after its line and its column.
    """
    unclear: dict[tuple[str, int], tuple[int, str]] = {}
    hundreds = set()  # the columns that have a number such as 980, with no decimals
    for line, column, cell in cells:
        text = _tidy(cell)
        if not re.fullmatch(r"[-+]?[\d.,' ]+([eE][-+]?\d+)?", text):
            continue
        if marks := [character for character in text if character in ".,"]:
            last, other = marks[-1], "," if marks[-1] == "." else "."
            if not _GROUPED[last].fullmatch(text) or other in marks:
                return last, ""
            if len(marks) > 1:
                return other, ""
            if (last, separator) == (".", ","):
                return ".", ""
            unclear.setdefault((last, column), (line, cell))
        elif len(text.lstrip("+-")) == 3:
            hundreds.add(column)
    warning = ""
    for (mark, column), (line, cell) in unclear.items():
        problem = (
            f"line {line}: the {'comma' if mark == ',' else 'point'} in {cell!r} may mark decimals"
            " or thousands. Save the file with no thousands separators, or if it has none, with a"
            " fourth decimal"
        )
        if column in hundreds or (mark == "," and separator != ";"):
            raise SourceError(problem)
        if mark == "." and separator in ";\t":
            warning = warning or f"{problem}. As it stands, it is read as a decimal point"
    return "," if any(mark == "," for mark, _ in unclear) else ".", warning


class Numbers:
    def __init__(self, mark: str, separator: str) -> None:
        self._mark = mark
        self._quick = mark == "."
        # The other of point and comma counts as a thousands separator only where that is
        # unambiguous.
        self._groups_alone = mark == "." and separator == ","

    def plain(self, cell: str) -> str:
        """Return the number as Python writes it."""
        if self._quick and _NUMBER.fullmatch(cell):
            return cell
        text, other = _tidy(cell), "," if self._mark == "." else "."
        for group in ("'", " ", *[other] * (self._mark in text or self._groups_alone)):
            if _GROUPED[group].fullmatch(text):
                text = text.replace(group, "")
        if not _NUMBER.fullmatch(number := text.replace(",", ".")):
            raise ValueError("is no number")
        if other in text:
            raise ValueError(f"has {other!r}, but the file's decimal mark is {self._mark!r}")
        return number

    def value(self, cell: str) -> float:
        if not abs(value := float(self.plain(cell))) < 1e15:
            raise ValueError("is too large")
        return value

    def optional(self, cell: str) -> float:
        return math.nan if cell.lower() in BLANKS else self.value(cell)


class Times:
    """Reads the time column, which must keep to one form. Call check() at the end."""

    def __init__(self, column: Column, numbers: Numbers) -> None:
        self._column = column
        self._numbers = numbers
        self._unit_ns = Decimal(factor("time", column))
        self._form = ""
        self._fractions = False
        self._last = ("", 0)  # rows often share their time
        self._clock_digits: set[int] | None = set()  # the whole times, while all could be hhmmss

    @property
    def bare(self) -> bool:
        """Tell whether the times are taken as seconds for want of a unit."""
        return self._form == "a number" and not self._column.unit

    def read(self, cell: str, date: str = "") -> int:
        if self._column.unit.endswith("hhmmss") and ":" not in cell:
            cell = self._unpacked(cell)
        if date and clock_nanoseconds(cell) is not None:
            cell = f"{date} {cell}"
        if cell and cell == self._last[0]:
            return self._last[1]
        form, time_ns = self._parsed(cell)
        if self._form not in ("", form):
            raise ValueError(f"is {form}, but the first time is {self._form}")
        if abs(time_ns) >= _LATEST_NS:
            unit = "ms" if time_ns < 10**23 else "us" if time_ns < 10**26 else "ns"
            # Since 1970, ms, us and ns have 13, 16 and 19 digits.
            if _PACKED_DATE.fullmatch(cell) and len(re.split("[.,]", cell)[0]) in (12, 14, 17):
                unit = "yyyymmddhhmmss"
            raise ValueError(f"is too large. Give its unit, as in {self._flag(unit)}")
        self._form, self._last = form, (cell, time_ns)
        self._fractions |= time_ns % SECOND_NS != 0
        if self._clock_digits is not None:
            if _PACKED_CLOCK.fullmatch(f"{time_ns // SECOND_NS:06}"):
                self._clock_digits.add(time_ns // SECOND_NS)
            else:
                self._clock_digits = None
        return time_ns

    def check(self, first_ns: int, last_ns: int) -> None:
        """Refuse times that could be read in more than one way."""
        name = squeezed(self._column.name)
        packed = self._column.unit == "hhmmss"
        if (
            self._form == "a time of day"
            and last_ns - first_ns > _HALF_A_DAY_NS
            and (packed or not self._column.unit)
        ):
            raise SourceError(
                f"the column {self._column.name!r} has no dates, and may pass midnight. Add them"
                + ("" if packed else f", or if it is all one day, give {self._flag('s')}")
            )
        if not self.bare:
            return
        if self._clock_digits and (re.search("utc|hhmm", name) or _skips(self._clock_digits)):
            raise SourceError(
                f"the column {self._column.name!r} looks like hours, minutes and seconds with no"
                f" colons. Give {self._flag('hhmmss')}, or if it is seconds, {self._flag('s')}"
            )
        epoch = first_ns > 10**8 * SECOND_NS
        if not epoch and ("date" in name or ("stamp" in name and not self._fractions)):
            raise SourceError(
                f"the unit of the column {self._column.name!r} is ambiguous. Give"
                f" {self._flag('s')}, or with ms, us or ns"
            )

    def _flag(self, unit: str) -> str:
        return f"--column 'time={self._column.name}:{unit}'"

    def _unpacked(self, cell: str) -> str:
        if self._column.unit == "hhmmss":
            # A spreadsheet drops the leading zeros.
            whole, point, fraction = self._numbers.plain(cell).partition(".")
            if match := _PACKED_CLOCK.fullmatch(whole.zfill(6) + point + fraction):
                return ":".join(match.groups())
        elif match := _PACKED_DATE.fullmatch(cell):
            return "{}-{}-{}T{}:{}:{:0>2}.{}0".format(*match.groups(""))
        raise ValueError(f"is no time of the form {self._column.unit}")

    def _parsed(self, cell: str) -> tuple[str, int]:
        if ":" not in cell:
            return "a number", nanoseconds(self._numbers.plain(cell), self._unit_ns)
        if (time_ns := clock_nanoseconds(cell)) is not None:
            return "a time of day", time_ns
        if not (match := _DATE.fullmatch(cell)):
            raise ValueError("is no ISO 8601 time; write it as in 2024-12-31T23:59:59.5")
        year, month, day, clock, zone = match.groups("")
        try:
            moment = isoparse(f"{year}-{month}-{day}T{clock}{zone.replace('UTC', '') or 'Z'}")
        except ValueError as error:
            raise ValueError(f"is no ISO 8601 time ({error})") from None
        form = "a date with a time zone" if zone else "a date with no time zone"
        return form, (moment - _EPOCH) // timedelta(microseconds=1) * 1000


def _skips(times: set[int]) -> bool:
    """Tell whether the times look like hhmmss: evenly spaced, but with 100 after 59."""
    within: list[int] = []
    across: list[int] = []
    for before, after in itertools.pairwise(sorted(times)):
        (within if before // 100 == after // 100 else across).append(after - before)
    return bool(within and across) and 20 < min(across) - statistics.median(within) < 45


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-").strip()
