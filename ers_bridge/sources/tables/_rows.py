"""The rows that a format's reader yields, as a table."""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ...core import SourceError
from ..timeline import BLOCK_ROWS
from ._columns import NoHeader, find_columns, read_flags
from ._table import Batch, arrow

# It maps the names of columns to values. `line` is its line, and `problem` says why it is unusable.
Record = Mapping[str, Any]


class RowTable:
    """A table of dicts, with the keys of the first ones. `rows` is called for each pass."""

    separator = ""

    def __init__(self, rows: Callable[[], Iterable[Record]], flags: Sequence[str]) -> None:
        self._rows = rows
        self.given = read_flags(flags)
        first = list(itertools.islice(rows(), BLOCK_ROWS))
        names = dict.fromkeys(name for row in first for name in row)
        self.place = "line" if "line" in names else "sample"
        self.header = [name for name in names if name not in ("line", "problem")]
        if not self.header:
            cause = ""
            if first:
                cause = f"; {self.place} {first[0].get('line', 1)}: {first[0].get('problem')}"
            raise SourceError(f"it holds no position{cause}")
        try:
            self.columns = find_columns(self.header, self.given)
        except NoHeader as error:
            raise SourceError(f"its reader gives {', '.join(self.header)}; {error}") from None

    def batches(self, indexes: Collection[int]) -> Iterator[Batch]:
        numbered = ((row.get("line", n), row) for n, row in enumerate(self._rows(), 1))
        while some := list(itertools.islice(numbered, BLOCK_ROWS // 4)):
            rows = [pair for pair in some if "problem" not in pair[1]]
            cells = {
                n: arrow().core.array([_text(row.get(self.header[n])) for _, row in rows], "string")
                for n in indexes
            }
            broken = [
                (line, row["problem"], str(row.get("id", "")))
                for line, row in some
                if "problem" in row
            ]
            yield Batch(np.array([line for line, _ in rows], np.int64), cells, broken)


def _text(value: object) -> bytes:
    return b"" if value is None else str(value).strip().encode(errors="backslashreplace")
