"""Tells SUMO's persons and containers from its vehicles, in its own tables and in xml2csv's."""

import re

import numpy as np

from ..poses import Column as Array
from ._columns import squeezed
from ._table import Batch, Table, arrow, distinct, is_empty

_TAG = re.compile("^(vehicle|person|container)")


class SumoTable:
    """Finds the persons and containers in a table from SUMO, by the columns in `indexes`."""

    def __init__(self, table: Table) -> None:
        names = [squeezed(name) for name in table.header]
        plain = [_TAG.sub("", name) for name in names]
        self._marks: dict[str, int] = {}
        self._twins: dict[int, int] = {}  # for a column of the vehicles, that of the persons
        if "personx" in names and "personlane" not in names:
            # xml2csv gives persons columns of their own.
            self._marks["person"] = names.index("personx")
            for index in (column.index for column in table.columns.values()):
                if (twin := f"person{plain[index]}") in names:
                    self._twins[index] = names.index(twin)
        elif "angle" in plain or "timesteptime" in plain:
            self._marks = {n: plain.index(n) for n in ("lane", "edge", "type") if n in plain}
            # Only a person has an edge and no lane. In a mesoscopic run, so has every vehicle.
            lane = self._marks.get("lane") if "edge" in self._marks else None
            if lane is None or all(is_empty(b.cells[lane]).all() for b in table.batches([lane])):
                self._marks.pop("lane", None)
        self.indexes = {*self._marks.values(), *self._twins.values()}

    def merged(self, batch: Batch) -> Batch:
        """Return the batch with the persons' values in the vehicles' columns."""
        compute, cells = arrow().compute, dict(batch.cells)
        for own, twin in self._twins.items():
            has_own = compute.binary_length(cells[own]).cast("bool")
            cells[own] = compute.if_else(has_own, cells[own], cells[twin])
        return batch._replace(cells=cells)

    def persons_and_containers(self, batch: Batch) -> tuple[Array, Array]:
        cells = {name: batch.cells[index] for name, index in self._marks.items()}
        persons, containers = np.zeros((2, len(batch.lines)), bool)
        if "person" in cells:
            persons |= ~is_empty(cells["person"])
        if "lane" in cells:
            persons |= is_empty(cells["lane"]) & ~is_empty(cells["edge"])
        if "type" in cells:
            texts, codes = distinct(cells["type"])
            types = np.array(texts, object)
            persons |= (types == "DEFAULT_PEDTYPE")[codes]
            containers = (types == "DEFAULT_CONTAINERTYPE")[codes]
        return persons & ~containers, containers
