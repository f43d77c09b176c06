"""What every table gives: a header, and batches of cells as text."""

import functools
from collections.abc import Collection, Iterator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...core import require_package
from ..poses import Column as Array
from ._columns import Column

Cells = Any  # a pyarrow.StringArray with no nulls


class Batch(NamedTuple):
    lines: Array  # each row's line in the file, or its number
    cells: dict[int, Cells]  # by the column's index
    # The lines that are no rows, each with the reason and, where it is known, the vehicle.
    broken: Sequence[tuple[int, str] | tuple[int, str, str]] = ()


class Table(Protocol):
    header: list[str]
    columns: dict[str, Column]
    given: dict[str, str]  # the roles that the user has named
    separator: str  # empty if its numbers were never typed or formatted
    place: str  # what `lines` counts

    def batches(self, indexes: Collection[int]) -> Iterator[Batch]:
        """Yield at least these columns. Each call starts again."""


@functools.cache
def arrow() -> Any:
    """Return PyArrow and its parts. It is imported late, so that all else runs without it."""
    require_package("reading a table", "pyarrow")
    import pyarrow
    import pyarrow.compute
    import pyarrow.csv

    return SimpleNamespace(core=pyarrow, compute=pyarrow.compute, csv=pyarrow.csv)


def split_cells(text: str, count: int, wanted: Collection[int], **options: Any) -> dict[int, Cells]:
    """Return the wanted columns of `count`, by index. `options` are PyArrow's ParseOptions."""
    csv, names = arrow().csv, list(map(str, range(count)))
    data = text.encode(errors="backslashreplace")
    table = csv.read_csv(
        arrow().core.py_buffer(data),
        csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
        csv.ParseOptions(**options),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, "string"), include_columns=list(map(str, wanted))
        ),
    )
    return {index: table[str(index)].combine_chunks() for index in wanted}


def as_array(values: Any, kind: str) -> Array:
    """Return Arrow's numbers, which have no nulls, with no copy. to_numpy() would import pandas."""
    found = np.frombuffer(values.buffers()[1] or b"", kind)
    return found[values.offset : values.offset + len(values)]


def as_mask(truths: Any) -> Array:
    return as_array(truths.cast("uint8"), "?").copy()


def is_empty(cells: Cells) -> Array:
    empty: Array = as_array(arrow().compute.binary_length(cells), "i4") == 0
    return empty


def distinct(cells: Cells) -> tuple[list[str], Array]:
    """Return the different texts, and each row's number among them."""
    coded = cells.dictionary_encode()
    return coded.dictionary.to_pylist(), as_array(coded.indices, "i4")
