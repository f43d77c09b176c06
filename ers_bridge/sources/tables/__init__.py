"""Reads vehicles from tables: CSV, Parquet, and the rows that the readers of other formats give."""

from ._csv import CsvTable as CsvTable
from ._parquet import ParquetTable as ParquetTable
from ._reader import read_table as read_table
from ._rejects import Rejects as Rejects
from ._rows import Record as Record, RowTable as RowTable
from ._table import (
    arrow as arrow,
    as_array as as_array,
    distinct as distinct,
    split_cells as split_cells,
)
from ._text import (
    SECOND_NS as SECOND_NS,
    clock_nanoseconds as clock_nanoseconds,
    nanoseconds as nanoseconds,
    open_text as open_text,
)
