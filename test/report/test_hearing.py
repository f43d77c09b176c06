"""What the map keeps of who heard whom."""

import base64
import zlib
from collections import defaultdict

import numpy as np
import pytest

from ers_bridge import study
from ers_bridge.metrics import METRICS
from ers_bridge.radio import LOSS_CAUSES
from ers_bridge.report import Map, _hearing
from support.scenarios import write_trace


class Witness(Map):
    """Notes in plain Python what became of each pair, in the second in which it went on air."""

    def __init__(self, context):
        super().__init__(context)
        self.aired, self.outcomes = {}, defaultdict(set)
        Witness.last = self

    def add(self, table):
        super().add(table)
        outcomes, stations = table.traffic.outcomes, table.traffic.stations
        ids = {
            n: table.snapshot.ids[row].decode() for n, row in stations[["station", "row"]].tolist()
        }
        self.aired |= dict.fromkeys(outcomes.aired["packet"].tolist(), table.step_ns // 10**9)
        rows = [(*row, "heard") for row in outcomes.arrivals[["packet", "station"]].tolist()]
        losses = outcomes.losses[["packet", "station", "cause"]].tolist()
        rows += [(packet, station, LOSS_CAUSES[cause]) for packet, station, cause in losses]
        for packet, station, outcome in rows:
            self.outcomes[self.aired[packet], ids[station], table.packet(packet).sender].add(
                outcome
            )


@pytest.fixture
def crowd(tmp_path, monkeypatch):
    """Runs 40 cars on a full channel, one more that comes late, and returns the Witness."""
    monkeypatch.setattr("ers_bridge.metrics._measurements.METRICS", [*METRICS, Witness])

    def script(time):
        late = {"late": (5, 5)} if time > 0.45 else {}
        return {f"car{n}": (60 * n, 0) for n in range(40)} | late

    def run(seconds):
        times = [n / 10 for n in range(10 * seconds + 1)]
        beacon = {"with": {"rate_hz": 1, "payload_bytes": 2000}}
        noise = {"use": "ers_bridge.vehicles:PeriodicBeacon", "ids": ["car2*"]}
        noise["with"] = {"rate_hz": 30, "payload_bytes": 2000}
        source = write_trace(tmp_path / "road.csv", script, times)
        study.run({"sources": [source], "behaviours": {"beacon": beacon, "noise": noise}})
        return Witness.last

    return run


def unpacked(data):
    """Yield the second, the receiver, the sender and the outcome of each pair on the page."""
    for period in data["periods"]:
        senders = np.frombuffer(base64.b64decode(period["senders"]), "<i4")
        receivers = np.frombuffer(base64.b64decode(period["receivers"]), "<u4")
        cells = np.frombuffer(zlib.decompress(base64.b64decode(period["outcomes"])), "u1")
        for (row, column), code in np.ndenumerate(cells.reshape(len(receivers), len(senders))):
            receiver, sender = data["ids"][senders[receivers[row]]], data["ids"][senders[column]]
            if receiver != sender:
                yield int(period["from"]), receiver, sender, data["outcomes"][code]


@pytest.mark.parametrize("most_cells", [10**7, 500])
def test_each_pair_has_what_the_radio_told(crowd, monkeypatch, most_cells):
    monkeypatch.setattr(_hearing, "_MOST_CELLS", most_cells)
    witness = crowd(2)
    pairs = list(unpacked(witness.data()))
    for *pair, outcome in pairs:
        told = witness.outcomes[tuple(pair)] - {"too_weak"}
        assert outcome in ({"heard"} & told or told or {"too_weak", "sent_nothing"})
    assert {outcome for *_, outcome in pairs} >= {"heard", "too_weak", "collision"}
    receivers = {receiver for second, receiver, *_ in pairs if second == 0}
    assert (len(receivers), "late" in receivers) == ((41 if most_cells > 500 else 11), True)


def test_periods_are_thinned_to_fit_the_page(crowd, monkeypatch):
    monkeypatch.setattr(_hearing, "_MOST_BYTES", 2500)
    periods = crowd(8).data()["periods"]
    assert 1 < len(periods) < 5
    assert sum(len(base64.b64decode(period["outcomes"])) for period in periods) < 2500
    assert periods[-1]["from"] >= 4
