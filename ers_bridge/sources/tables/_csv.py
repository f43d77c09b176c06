"""Finds the table in a text file, and has PyArrow split it into cells."""

import csv
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...core import SourceError
from ._columns import NoHeader, find_columns, is_unit, read_flags, with_unit
from ._table import Batch, arrow, as_array, is_empty, split_cells
from ._text import open_text

_SEPARATORS = ",;\t| "
_HEAD_LINES = 101  # the header is among these
_CHARACTERS_AT_A_TIME = 1 << 20
_LINES_IN_A_CELL = 100
_BLANKS = re.compile(r'("[^"]*")|^[ \t]+|[ \t]+$|([ \t])[ \t]*', re.MULTILINE)


class CsvTable:
    """A table in text. Its header is the first line that names a time and a position.

    A table with no header takes `names`, or if the flags give numbers, those.
    """

    place = "line"

    def __init__(self, path: Path, flags: Sequence[str], names: Sequence[str] = ()) -> None:
        self._path = path
        self.given = read_flags(flags)
        with open_text(path) as file:
            head = [line.rstrip("\r\n") for line in itertools.islice(file, _HEAD_LINES)]
        numbered = all(re.fullmatch(r"(\d+(:.*)?)?", text) for text in self.given.values())
        if names or (numbered and any(self.given.values())):
            self._find_first_row(head, list(names))
        else:
            self._find_header(head)
        self._width = self._count = max(n for n, name in enumerate(self.header) if name) + 1
        rows = (_split(text, self.separator) for text in head[self._skipped :])
        for line, cells in enumerate(rows, self._skipped + 1):
            if any(cells) and self._fits(cells):
                self._count = len(cells)
                self._take_units(line, cells)
                break

    def batches(self, indexes: Collection[int]) -> Iterator[Batch]:
        line = self._skipped + 1
        with open_text(self._path, newline=None) as file:
            for _ in range(self._skipped):
                file.readline()
            while text := file.read(_CHARACTERS_AT_A_TIME):
                text += file.readline()
                if text.count('"') % 2:  # a cell may go on in the next lines
                    for more in itertools.islice(file, _LINES_IN_A_CELL):
                        text += more
                        if more.count('"') % 2:
                            break
                yield self._parsed(text, line, indexes)
                line += text.count("\n")

    def _parsed(self, text: str, first_line: int, indexes: Collection[int]) -> Batch:
        separator, quoted = self.separator, '"' in text
        if separator == " " and re.search(r"  |\t| \n|(?:^|\n) ", text):
            text = _BLANKS.sub(lambda match: match[1] or (" " if match[2] else ""), text)
        elif quoted and separator != " ":
            text = text.replace(f'{separator} "', f'{separator}"')
        odd: dict[int, str] = {}  # the rows with another number of cells, by their number

        def note(row: Any) -> str:
            odd[row.number - 1] = row.text
            return "skip"

        wanted = range(self._count) if quoted else {*indexes, *range(self._width, self._count)}
        options = {"newlines_in_values": True, "ignore_empty_lines": False, "delimiter": separator}
        cells = split_cells(text, self._count, wanted, invalid_row_handler=note, **options)
        regular = np.ones(len(cells[min(wanted)]) + len(odd), bool)
        regular[list(odd)] = False
        lines = first_line + np.arange(len(regular))
        if quoted and len(regular) < text.count("\n") + (not text.endswith("\n")):
            lines += self._lines_in_cells(cells, odd, regular, first_line)
        cells = {n: arrow().compute.ascii_trim_whitespace(column) for n, column in cells.items()}
        others = [(int(lines[number]), _split(row, separator)) for number, row in odd.items()]
        return self._evened(Batch(lines[regular], cells), others)

    def _lines_in_cells(
        self, cells: dict[int, Any], odd: dict[int, str], regular: Any, first_line: int
    ) -> Any:
        """Return how many line breaks are inside cells before each row."""
        breaks, separators = np.zeros((2, len(regular)), int)
        for column in cells.values():
            own, parts = (
                as_array(arrow().compute.count_substring(column, part), "i4")
                for part in ("\n", self.separator)
            )
            breaks[regular] += own
            separators[regular] += np.where(own > 0, parts, 0)
        for number, text in odd.items():
            breaks[number], separators[number] = text.count("\n"), text.count(self.separator)
        before = np.cumsum(breaks) - breaks
        # Otherwise a stray quote would silently swallow the rows after it.
        if len(rows := np.flatnonzero((breaks > 0) & (separators >= self._width - 1))):
            line = first_line + rows[0] + before[rows[0]]
            raise SourceError(f"line {line}: a cell holds whole rows; is a quote not closed?")
        return before

    def _evened(self, batch: Batch, others: list[tuple[int, list[str]]]) -> Batch:
        """Add the rows that differ only in empty cells at the end, and list the rest as broken."""
        pyarrow, (lines, cells, _) = arrow().core, batch
        long = np.zeros(len(lines), bool)
        for index in range(self._width, self._count):
            long |= ~is_empty(cells[index])
        counts = [(line, self._count) for line in lines[long].tolist()]
        counts += [
            (line, len(row))
            for line, row in others
            if any(row) and not self._fits(row) and not row[0].startswith("#")
        ]
        if long.any():
            lines, cells = lines[~long], {n: column.filter(~long) for n, column in cells.items()}
        if fitting := [(line, row + [""] * self._count) for line, row in others if self._fits(row)]:
            lines = np.append(lines, [line for line, _ in fitting])
            order = np.argsort(lines)
            lines = lines[order]
            added = {n: pyarrow.array([row[n] for _, row in fitting]) for n in cells}
            cells = {n: pyarrow.concat_arrays([cells[n], added[n]]).take(order) for n in cells}
        broken = [(line, f"it has {n} cells, but the header {self._width}") for line, n in counts]
        return Batch(lines, cells, broken)

    def _fits(self, cells: list[str]) -> bool:
        return len(cells) >= self._width and not any(cells[self._width :])

    def _take_units(self, line: int, cells: list[str]) -> None:
        units = {role: cells[column.index] for role, column in self.columns.items()}
        filled = [role for role in units.keys() - {"id", "type", "date", "run"} if units[role]]
        worded = not any(character.isdigit() for role in filled for character in units[role])
        if worded and any(units[role] == "-" or is_unit(role, units[role]) for role in filled):
            self._skipped = line
            for role in filled:
                self.columns[role] = with_unit(self.columns[role], units[role].strip("-"))

    def _find_header(self, head: list[str]) -> None:
        best, problem = (0, 1), "it is in no known format, and is no table with a header"
        for (number, text), separator in itertools.product(enumerate(head, 1), _SEPARATORS):
            if "\0" in text:
                raise SourceError(problem)
            header = _split(text.lstrip("#% ") if separator == " " else text, separator)
            try:
                self.columns = find_columns(header, self.given)
            except NoHeader as error:
                if (rank := (error.found, len(header) if number == 1 else 1)) > best:
                    best = rank
                    problem = f"the header on line {number} is {', '.join(header)}; {error}"
            else:
                self.header, self.separator, self._skipped = header, separator, number
                return
        if not best[0] and (found := _first_row(head)):
            problem = (
                "it has no header. Give the numbers of its columns, counted from 1, as in"
                f" {_likely_flags(found[2])}"
            )
        raise SourceError(problem)

    def _find_first_row(self, head: list[str], names: list[str]) -> None:
        if not (found := _first_row(head)):
            raise SourceError("it has no row of numbers")
        self._skipped, self.separator, cells = found
        count = max(index for index, cell in enumerate(cells) if cell) + 1
        numbers = [str(number) for number in range(count + 1)]
        self.header = names or numbers[1:]
        if cells in (numbers[:-1], numbers[1:]) and not names:  # pandas names columns so
            self.header, self._skipped = cells, self._skipped + 1
        self.columns = find_columns(self.header, self.given)


def _split(text: str, separator: str) -> list[str]:
    text = text.replace("\t", " ").strip() if separator == " " else text.rstrip(" ")
    rows = csv.reader([text.replace("\0", " ")], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(rows, [])]


def _first_row(head: list[str]) -> tuple[int, str, list[str]] | None:
    """Return the index, the separator and the cells of the first line that has three numbers."""
    for (index, text), separator in itertools.product(enumerate(head), ";\t|, "):
        cells = _split(text, separator)
        numbers = sum(bool(re.fullmatch(r"[-+]?\.?\d[-+\d.,:/ eTZE]*", cell)) for cell in cells)
        if numbers >= 3 and not text.startswith("#"):
            return index, separator, cells
    return None


def _likely_flags(cells: list[str]) -> str:
    time = next((n for n, cell in enumerate(cells, 1) if ":" in cell), 2 if len(cells) > 3 else 1)
    degrees = [
        (n, float(cell))
        for n, cell in enumerate(cells, 1)
        if n != time and re.fullmatch(r"-?1?\d?\d\.\d+", cell)
    ][:2]
    roles = {"id": 1 if time > 1 else 0, "time": time, "x": time + 1, "y": time + 2}
    if len(degrees) == 2 and any(len(cells[n - 1].partition(".")[2]) > 4 for n, _ in degrees):
        names = ["latitude", "longitude"][:: -1 if abs(degrees[0][1]) > 90 else 1]
        roles |= {"x": 0, "y": 0, names[0]: degrees[0][0], names[1]: degrees[1][0]}
    return " ".join(f"--column {role}={number}" for role, number in roles.items() if number)
