"""Notices when a CSV trace's column of ids does not tell its vehicles apart."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from ...core import SourceError
from ._csv_columns import folded, rival_id
from ._csv_table import Table

# Spreadsheets drop leading zeros, and pandas makes floats of whole numbers.
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0+)?")


class IdCheck:
    def __init__(self, table: Table) -> None:
        self._column = table.columns.get("id")
        self._chosen = "id" in table.given
        self._rival = None if self._chosen else rival_id(table.header, table.columns)
        self._pairs: set[tuple[str, str]] = set()

    def add(self, vehicle: str, cells: list[str]) -> None:
        if self._rival and (other := cells[self._rival.index]):
            self._pairs.add((vehicle, other))

    def warnings(self, vehicles: Collection[str], *, fleeting: bool) -> Iterator[str]:
        """`fleeting` says that time passes, but no vehicle has a second sample."""
        if not self._column:
            yield "no column names the vehicles, so it is read as one; see --column id=NAME"
            return
        name = self._column.name
        sides = zip(*self._pairs, strict=True)
        if self._rival and any(len(set(side)) < len(self._pairs) for side in sides):
            rivalry = (
                f"the columns {name!r} and {self._rival.name!r} may both name the vehicles, and"
                f" they disagree. Give --column 'id={self._rival.name}' or --column 'id={name}'"
            )
            if fleeting:
                raise SourceError(f"by {name!r}, every vehicle has only one sample; {rivalry}")
            yield f"{rivalry}; without a flag, {name!r} is used"
        elif fleeting and not self._chosen:
            yield (
                f"every vehicle has only one sample. If the column {name!r} numbers the rows, give"
                " --column id=NAME, or --column id= for a single vehicle"
            )
        spellings: dict[str, str] = {}
        for vehicle in vehicles:
            number = _WHOLE_NUMBER.fullmatch(vehicle)
            first = spellings.setdefault(number[1] if number else folded(vehicle), vehicle)
            if first != vehicle:
                yield (
                    f"{first!r} and {vehicle!r} look alike, but ids are text, so they are read as"
                    " two vehicles. If they are one, spell them the same"
                )
                return
