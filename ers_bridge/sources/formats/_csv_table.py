"""Finds the table in a CSV file: its header, its separator and its rows."""

from __future__ import annotations

import csv
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ...core import SourceError
from ._csv_columns import NoHeader, find_columns, is_unit, read_flags, with_unit
from ._text import open_text

_SEPARATORS = ",;\t| "
_LINES_BEFORE_A_HEADER = 100


class Table:
    """The header is the first line that names a time and a position, at any separator."""

    def __init__(self, path: Path, flags: Sequence[str]) -> None:
        self._path = path
        self.given = read_flags(flags)
        self._find_header(self.given)
        for line, cells in itertools.islice(self.rows(), 1):
            units = {role: cells[column.index] for role, column in self.columns.items()}
            filled = [role for role in units.keys() - {"id", "type", "date"} if units[role]]
            worded = not any(character.isdigit() for role in filled for character in units[role])
            if worded and any(units[role] == "-" or is_unit(role, units[role]) for role in filled):
                self._header_line = line
                for role in filled:
                    self.columns[role] = with_unit(self.columns[role], units[role].strip("-"))

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row of data with the number of its line."""
        width = max(index for index, name in enumerate(self.header) if name) + 1
        with open_text(self._path) as file:
            lines = itertools.islice(file, self._header_line, None)
            # Without strict=True, a stray quote would silently swallow the rows after it.
            tidied = (text.rstrip(" \r\n") + "\n" for text in lines)
            reader = _reader(tidied, self.separator, strict=True)
            line = self._header_line + 1
            try:
                for row in reader:
                    cells = [cell.strip() for cell in row]
                    if any(cells) and cells != self.header:
                        if len(cells) >= width and not any(cells[width:]):
                            yield line, cells
                        elif not cells[0].startswith("#"):
                            raise csv.Error(f"it has {len(cells)} cells, but the header {width}")
                    line = self._header_line + reader.line_num + 1
            except csv.Error as error:
                hint = "; is a quote not closed?" * (self._header_line + reader.line_num > line)
                raise SourceError(f"line {line}: {error}{hint}") from None

    def _find_header(self, given: dict[str, str]) -> None:
        with open_text(self._path) as file:
            head = list(itertools.islice(file, _LINES_BEFORE_A_HEADER))
        best, problem = (0, 1), "it is no bag, no SUMO floating-car data and no table with a header"
        for (number, text), separator in itertools.product(enumerate(head, 1), _SEPARATORS):
            if "\0" in text:
                break
            if separator == " ":
                text = text.lstrip("#% ")
            header = [cell.strip() for cell in next(_reader([text], separator), [])]
            try:
                self.columns = find_columns(header, given)
            except NoHeader as error:
                if (rank := (error.found, len(header) if number == 1 else 1)) > best:
                    best = rank
                    problem = f"the header on line {number} is {', '.join(header)}; {error}"
            else:
                self.header, self.separator, self._header_line = header, separator, number
                return
        raise SourceError(problem)


def _reader(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
