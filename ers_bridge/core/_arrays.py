"""Helpers for tables that are NumPy arrays."""

from collections.abc import Sequence
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Table = NDArray[Any]
_Table = TypeVar("_Table", bound=Table)
BOX = {"type": "array", "items": {"type": "number"}, "minItems": 4, "maxItems": 4}  # as JSON Schema


def with_room(table: _Table, rows: int) -> _Table:
    """Return the table, or a longer copy if it has fewer than `rows` rows."""
    if rows <= len(table):
        return table
    longer = np.zeros((rows + rows // 4, *table.shape[1:]), table.dtype)
    longer[: len(table)] = table
    return cast(_Table, longer)


def joined_rows(tables: Sequence[Table]) -> Table:
    """Join tables of one structured type as bytes, which is far quicker than field by field."""
    if len(tables) == 1:
        return tables[0]
    return np.frombuffer(b"".join([table.data for table in tables]), tables[0].dtype)


def is_inside(box: Sequence[float], x: Table, y: Table) -> Table:
    """A box is [XMIN, YMIN, XMAX, YMAX]."""
    inside: Table = (x >= box[0]) & (y >= box[1]) & (x <= box[2]) & (y <= box[3])
    return inside
