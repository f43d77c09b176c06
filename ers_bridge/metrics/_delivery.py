"""The packet delivery ratio against distance, and the causes of the losses."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import Columns, rounded
from ..radio import LOSS_CAUSES
from ._joined import JoinedTable
from ._metric import Context, Metric


class Delivery(Metric):
    table_names = ("delivery",)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._packets = 0
        self._pairs, self._received = np.zeros((2, self.measure.bins + 2), np.int64)
        self._lost = np.zeros((len(LOSS_CAUSES), len(self._pairs)), np.int64)

    def add(self, table: JoinedTable) -> None:
        size = len(self._pairs)
        self._packets += len(table.measured_packets)
        self._pairs += table.pairs_by_bin
        self._received += np.bincount(table.receptions.bins, minlength=size)
        cells = table.losses["cause"] * size + table.losses.bins
        self._lost += np.bincount(cells, minlength=self._lost.size).reshape(self._lost.shape)

    def tables(self) -> dict[str, Columns]:
        used = np.flatnonzero(self._pairs[: self.measure.bins])
        pairs, received = self._pairs[used], self._received[used]
        table = self.measure.edges(used)
        table |= {"pairs": pairs, "received": received, "pdr": received / pairs}
        if self.context.timing.tells_losses:
            lost = self._lost[:, used]
            lost[0] = pairs - received - lost[1:].sum(axis=0)
            table |= {f"lost_{name}": row for name, row in zip(LOSS_CAUSES, lost, strict=True)}
        return {"delivery": table}

    def headline(self) -> dict[str, Any]:
        bins = self.measure.bins
        pairs, received = int(self._pairs[:bins].sum()), int(self._received[:bins].sum())
        return {
            "pdr": rounded(received / pairs) if pairs else None,
            "measured_packets": self._packets,
            "pairs": pairs,
            "received": received,
            "pairs_beyond_max_m": int(self._pairs[bins]),
            "received_beyond_max_m": int(self._received[bins]),
        }
