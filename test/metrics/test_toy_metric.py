"""A metric is one class, and one entry in the list."""

import numpy as np

from ers_bridge import study
from ers_bridge.metrics import METRICS, Metric, _measurements
from support.scenarios import standing


class ReceivedBytes(Metric):
    table_names = ("bytes",)

    def __init__(self, context):
        super().__init__(context)
        self._bytes = np.zeros(self.measure.bins + 2)

    def add(self, table):
        pairs = table.receptions
        self._bytes += np.bincount(pairs.half_bins // 2, pairs["size"], len(self._bytes))

    def tables(self):
        used = np.flatnonzero(self._bytes[: self.measure.bins])
        return {"bytes": self.measure.edges(used) | {"bytes": self._bytes[used].astype(int)}}

    def headline(self):
        return {"received_bytes": int(self._bytes.sum())}


def test_it_gives_a_table_and_a_figure(tmp_path, monkeypatch):
    monkeypatch.setattr(_measurements, "METRICS", [*METRICS, ReceivedBytes])
    scenario = {"fixed": standing(a=0, b=60), "duration_s": 1, "radio": {"model": "ideal"}}
    results = study.run(scenario, tmp_path)
    total = 190 * results.summary["received"]
    assert results.summary["received_bytes"] == total > 3000
    assert (tmp_path / "bytes.csv").read_text().split() == ["from_m,to_m,bytes", f"50,75,{total}"]
