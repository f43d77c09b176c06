"""Notices when a table's column of ids does not tell its vehicles apart."""

import re
from collections.abc import Collection

import numpy as np

from ...core import Counters, SourceError
from ..poses import Column as Array
from ._columns import folded, other_id_column
from ._table import Batch, Table, distinct

# Spreadsheets drop leading zeros, and pandas makes floats of whole numbers.
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0+)?")


class IdCheck:
    def __init__(self, table: Table) -> None:
        self._column = table.columns.get("id")
        self._chosen = "id" in table.given
        self.other = None if self._chosen else other_id_column(table.header, table.columns)
        # Quaternions and a fix's status come from the log of a single vehicle.
        self._is_one_pose = bool({"qw", "status"} & table.columns.keys()) or table.place == "sample"
        self._pairs: set[tuple[str, str]] = set()

    def add(self, batch: Batch, vehicles: list[str], codes: Array, kept: Array) -> None:
        if self.other:
            others, other_codes = distinct(batch.cells[self.other.index])
            pairs = np.unique((codes.astype(np.int64) * len(others) + other_codes)[kept])
            found = (divmod(pair, len(others)) for pair in pairs.tolist())
            self._pairs |= {(vehicles[own], others[other]) for own, other in found if others[other]}

    def warn(self, counters: Counters, vehicles: Collection[str], *, single_samples: bool) -> None:
        """`single_samples` says that time passes, but no vehicle has a second sample."""
        if not self._column:
            if not (self._chosen or self._is_one_pose):
                text = "no column names the vehicles, so it is read as one; see --column id=NAME"
                counters.note("ids", text)
            return
        name = self._column.name
        sides = zip(*self._pairs, strict=True)
        if self.other and any(len(set(side)) < len(self._pairs) for side in sides):
            conflict = (
                f"the columns {name!r} and {self.other.name!r} may both name the vehicles, and"
                f" they disagree. Give --column 'id={self.other.name}' or --column 'id={name}'"
            )
            if single_samples:
                raise SourceError(f"by {name!r}, every vehicle has only one sample; {conflict}")
            counters.note("ids", f"{conflict}; without a flag, {name!r} is used")
        elif single_samples and not self._chosen:
            counters.note(
                "ids",
                f"every vehicle has only one sample. If the column {name!r} numbers the rows, give"
                " --column id=NAME, or --column id= for a single vehicle",
            )
        spellings: dict[str, str] = {}
        for vehicle in vehicles:
            number = _WHOLE_NUMBER.fullmatch(vehicle)
            first = spellings.setdefault(number[1] if number else folded(vehicle), vehicle)
            if first != vehicle:
                counters.note(
                    "like_ids",
                    f"{first!r} and {vehicle!r} look alike, but ids are text, so they are read as"
                    " two vehicles. If they are one, spell them the same",
                )
                return
