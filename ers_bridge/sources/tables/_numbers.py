"""Reads the numbers of a table, in the forms that people save them in."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from ...core import SourceError
from ..poses import Column as Array
from ._table import Cells, arrow, as_array, as_mask, distinct, is_empty

BLANKS = frozenset(("", "nan", "na", "n/a", "null", "none"))
# The rows of a column that cannot be read, and what gives a row's reason.
Problems = tuple[Array, Callable[[int], str]]

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_GROUPED = {
    group: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([.,]\d*)?") for group in ".,' "
}
_LARGEST = 1e15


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
        self.mark_is_point = mark == "."
        # The other of point and comma counts as a thousands separator only where that is
        # unambiguous.
        self._groups_alone = mark == "." and separator == ","

    def plain(self, cell: str) -> str:
        """Return the number as Python writes it."""
        if self.mark_is_point and _NUMBER.fullmatch(cell):
            return cell
        text, other = _tidy(cell), "," if self._mark == "." else "."
        for group in f"' {other}" if self._mark in text or self._groups_alone else "' ":
            if _GROUPED[group].fullmatch(text):
                text = text.replace(group, "")
        if not _NUMBER.fullmatch(number := text.replace(",", ".")):
            raise ValueError("is no number")
        if other in text:
            raise ValueError(f"has {other!r}, but the file's decimal mark is {self._mark!r}")
        return number

    def read(self, cells: Cells, *, optional: bool) -> tuple[Array, Problems]:
        """Read a column. PyArrow takes the plain numbers, and plain() each of the others."""
        compute, bad, reasons = arrow().compute, np.zeros(len(cells), bool), {}
        values = np.full(len(cells), math.nan)
        is_read = False
        if self.mark_is_point:
            with suppress(arrow().core.ArrowInvalid):
                values[:], is_read = as_array(cells.cast("float64"), "f8"), True
        if not is_read:
            pattern = _NUMBER.pattern.replace(r"\.", f"[{self._mark}]")
            matches = compute.match_substring_regex(cells, f"^{pattern}$")
            plain = compute.replace_substring(cells.filter(matches), ",", ".")
            values[as_mask(matches)] = as_array(plain.cast("float64"), "f8")
        rest = ~(abs(values) < _LARGEST)
        if rest.any() and (rows := np.flatnonzero(rest & ~(is_empty(cells) & optional))).size:
            texts, codes = distinct(cells)
            found = np.full(len(texts), math.nan)
            for code in np.unique(codes[rows]).tolist():
                try:
                    if not (optional and texts[code].strip().lower() in BLANKS):
                        found[code] = self._value(texts[code])
                except ValueError as error:
                    reasons[code] = str(error)
            values[rows], bad = found[codes[rows]], np.isin(codes, list(reasons))
        return values, (bad, lambda row: reasons[codes[row]])

    def _value(self, cell: str) -> float:
        if not abs(value := float(self.plain(cell))) < _LARGEST:
            raise ValueError("is too large")
        return value


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-").strip()
