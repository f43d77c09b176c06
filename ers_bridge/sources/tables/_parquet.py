"""A Parquet file as a table."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...core import SourceError
from ..timeline import BLOCK_ROWS
from ._columns import NoHeader, find_columns, read_flags, with_unit
from ._table import Batch, arrow


class ParquetTable:
    """Gives a Parquet file's cells as text, so that a float32 of 5.1 is read as 5.1."""

    separator, place = "", "row"

    def __init__(self, path: Path, flags: Sequence[str]) -> None:
        self._path = path
        self.given = read_flags(flags)
        with self._opened() as file:
            schema = file.schema_arrow
        self.header: list[str] = schema.names
        try:
            self.columns = find_columns(self.header, self.given)
        except NoHeader as error:
            raise SourceError(f"its columns are {', '.join(self.header)}; {error}") from None
        time = self.columns["time"]
        if arrow().core.types.is_duration(kind := schema.types[time.index]):
            self.columns["time"] = with_unit(time, kind.unit)

    def batches(self, indexes: Collection[int]) -> Iterator[Batch]:
        first, names = 1, {index: self.header[index] for index in indexes}
        with self._opened() as file:
            columns = list(names.values())
            for rows in file.iter_batches(BLOCK_ROWS, columns=columns, use_threads=False):
                cells = {n: rows[name].cast("string").fill_null("") for n, name in names.items()}
                yield Batch(first + np.arange(len(rows)), cells)
                first += len(rows)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        errors = arrow().core.ArrowException
        import pyarrow.parquet

        try:
            with self._path.open("rb") as file:
                yield pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        except errors as error:
            raise SourceError(f"cannot read it as Parquet: {error}") from None
