"""Reads the times of a table, in the forms that people save them in."""

import itertools
import re
import statistics
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
from dateutil.parser import isoparse

from ...core import SourceError
from ..poses import Column as Array
from ._columns import Column, factor, squeezed
from ._numbers import Numbers, Problems
from ._table import Cells, arrow, as_array, as_mask, distinct
from ._text import NOISE_NS, SECOND_NS, clock_nanoseconds, nanoseconds

_DATE = re.compile(r"(\d{4})[-/.](\d\d)[-/.](\d\d)[T ]+(.*?) *(Z|UTC|[-+][\d:]+)?")
_PACKED_DATE = re.compile(
    r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)[T_ ]?([0-2]\d)([0-5]\d)(?:([0-5]\d)[.,]?(\d*))?"
)
_PACKED_CLOCK = re.compile(r"([01]\d|2[0-3])([0-5]\d)([0-5]\d(?:\.\d+)?)")
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_LATEST_NS = 2**32 * SECOND_NS
_HALF_A_DAY_NS = 43_200 * SECOND_NS
_DECIMALS = {Decimal(10**digits): digits for digits in (0, 3, 6, 9)}


class Times:
    """Reads the time column, which must keep to one form. Call check() at the end."""

    def __init__(self, column: Column, numbers: Numbers) -> None:
        self._column = column
        self._numbers = numbers
        self._unit_ns = Decimal(factor("time", column))
        self._form = ""
        self._fractions = False
        self._clock_digits: set[int] | None = set()  # the whole times, while all could be hhmmss

    @property
    def lack_unit(self) -> bool:
        """Tell whether the times are taken as seconds for want of a unit."""
        return self._form == "a number" and not self._column.unit and self._unit_ns == SECOND_NS

    def read(self, cells: Cells, dates: Cells | None, kept: Array) -> tuple[Array, Problems]:
        """Read the rows that are kept. The first time that is valid settles the form."""
        coded, reasons = cells.dictionary_encode(), {}
        cells, codes = coded.dictionary, as_array(coded.indices, "i4")
        days = [""]
        if dates is not None:
            days, day_codes = distinct(dates)
            pairs, codes = np.unique(codes.astype(int) * len(days) + day_codes, return_inverse=True)
        else:
            pairs = np.arange(len(cells))
        stamps, used = np.zeros(len(pairs), np.int64), np.flatnonzero(np.bincount(codes[kept]))
        can_be_quick = dates is None
        for code in used.tolist():
            if self._form and can_be_quick:
                can_be_quick = False
                if (quick := self._read_column(cells)) is not None:
                    stamps = quick
                    break
            try:
                cell, day = divmod(int(pairs[code]), len(days))
                stamps[code] = self._read_cell(cells[cell].as_py().strip(), days[day])
            except ValueError as error:
                reasons[code] = str(error)
        self._note(stamps[np.setdiff1d(used, list(reasons), assume_unique=True)])
        return stamps[codes], (np.isin(codes, list(reasons)), lambda row: reasons[codes[row]])

    def _read_column(self, cells: Cells) -> Array | None:
        """Have PyArrow read a column of plain times, with the same result as cell by cell."""
        pyarrow, stamps = arrow().core, None
        is_plain = self._numbers.mark_is_point and not self._column.unit.endswith("hhmmss")
        with suppress(pyarrow.ArrowInvalid):
            if self._form == "a number" and is_plain and self._unit_ns in _DECIMALS:
                digits = _DECIMALS[self._unit_ns]
                exact = arrow().compute.round(cells.cast(pyarrow.decimal128(38, 18)), digits)
                words = exact.cast(pyarrow.decimal128(38, digits)).buffers()[1]
                low, high = np.frombuffer(words, np.int64, 2 * len(cells)).reshape(-1, 2).T
                whole_ms = (low + 500_000) // 1_000_000 * 1_000_000
                noisy = (abs(low - whole_ms) < NOISE_NS) & (digits == 9)
                stamps = np.where(high == low >> 63, np.where(noisy, whole_ms, low), _LATEST_NS)
            elif self._form.startswith("a date"):
                zone = "UTC" if self._form == "a date with a time zone" else None
                if as_mask(arrow().compute.match_substring(cells, ":")).all():
                    exact = as_array(cells.cast(pyarrow.timestamp("ns", zone)), "i8")
                    stamps = exact // 1000 * 1000
        return stamps if stamps is not None and (abs(stamps) < _LATEST_NS).all() else None

    def _read_cell(self, cell: str, date: str) -> int:
        if self._column.unit.endswith("hhmmss") and ":" not in cell:
            cell = self._unpacked(cell)
        if date and clock_nanoseconds(cell) is not None:
            cell = f"{date} {cell}"
        form, time_ns = self._parsed(cell)
        if self._form not in ("", form):
            raise ValueError(f"is {form}, but the first time is {self._form}")
        if abs(time_ns) >= _LATEST_NS:
            # Since 1970, ms, us and ns have 13, 16 and 19 digits.
            unit = "ms" if time_ns < 10**23 else "us" if time_ns < 10**26 else "ns"
            unit_ns = Decimal(factor("time", Column(0, "", unit)))
            if _PACKED_DATE.fullmatch(cell) and len(re.split("[.,]", cell)[0]) in (12, 14, 17):
                unit = "yyyymmddhhmmss"
            elif not (self._form or self._column.unit) and 9e26 < time_ns * unit_ns < 4e27:
                self._unit_ns = unit_ns
                return self._read_cell(cell, date)
            raise ValueError(f"is too large. Give its unit, as in {self._flag(unit)}")
        self._form = form
        return time_ns

    def _note(self, stamps: Array) -> None:
        self._fractions |= bool((stamps % SECOND_NS).any())
        if self._clock_digits is not None:
            whole = np.unique(stamps // SECOND_NS)
            in_a_day = (whole >= 0) & (whole < 240_000)
            if (in_a_day & (whole // 100 % 100 < 60) & (whole % 100 < 60)).all():
                self._clock_digits.update(whole.tolist())
            else:
                self._clock_digits = None

    def check(self, first_ns: int, last_ns: int) -> None:
        """Refuse times that could be read in more than one way."""
        name = squeezed(self._column.name)
        packed = self._column.unit == "hhmmss"
        is_long = last_ns - first_ns > _HALF_A_DAY_NS
        if self._form == "a time of day" and is_long and (packed or not self._column.unit):
            raise SourceError(
                f"the column {self._column.name!r} has no dates, and may pass midnight. Add them"
                + ("" if packed else f", or if it is all one day, give {self._flag('s')}")
            )
        if not self.lack_unit:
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
