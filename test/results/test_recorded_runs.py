"""A run's recording repeats the run, and has its figures."""

import re
import tracemalloc

import numpy as np
import pytest

from ers_bridge import study
from ers_bridge.engine import _run
from ers_bridge.radio import ARRIVAL, NO_SENDS, NO_STATIONS, Outcomes, Traffic
from ers_bridge.recording._traffic import LAYOUTS, pack_traffic, unpack_traffic
from ers_bridge.results._recorded import MeasuredRecording
from ers_bridge.scenario._verify import verify_source
from ers_bridge.vehicles import Behaviour, HazardWarning
from support.scenarios import standing, write_trace

ITS = "ers_bridge.its:"


class Listener(Behaviour):
    def on_packet(self, reception):
        self.record("rssi_dbm", reception.rssi_dbm)


def assert_same_figures(results, recording):
    measured = MeasuredRecording(recording)
    assert measured.fingerprint == results.fingerprint
    assert measured.figures == {key: results.summary[key] for key in measured.figures}
    for name, table in results.tables.items():
        np.testing.assert_equal(measured.tables[name], table, name)
    return measured


@pytest.mark.slow
def test_the_report_has_the_measure_keys_the_awareness_and_the_denms(tmp_path):
    def script(time):
        return {f"v{n}": (70 * n + 15 * time, 4 * (n % 2)) for n in range(8)}

    scenario = {
        "sources": [write_trace(tmp_path / "t.csv", script, [n / 10 for n in range(25)])],
        "record": True,
        "equipped": 0.6,
        "always_equipped": ["v0"],
        "measure": {"max_m": 200, "bin_m": 50, "after_s": 0.3, "senders_within": [0, 0, 300, 9]},
        "behaviours": {
            "cam": {"use": f"{ITS}CamService"},
            "cpm": {"use": f"{ITS}CpmService"},  # with no ASN.1 files, it has no bytes
            "denm": {"use": f"{ITS}DenmService", "with": {"origins": ["v0"]}},
            "listener": {"use": Listener, "ids": ["v0"]},
        },
    }
    results = study.run(scenario, tmp_path / "out")
    recording = (tmp_path / "out/recording").rename(tmp_path / "sent on")
    measured = assert_same_figures(results, recording)
    assert {"awareness", "denm_share"} <= measured.figures.keys()
    assert measured.figures["metrics"]["rssi_dbm"]["count"] > 10
    assert {b"awareness", b"denm"} <= set(re.findall(rb'<figure id="(\w+)"', measured.page()))
    wider = MeasuredRecording(recording, {"measure.max_m": 400}).measure
    assert (wider.max_m, wider.bin_m) == (400, 50)
    given = {"behaviours": [f"{__name__}:Listener"]}
    assert verify_source(recording, None, given).fingerprint == results.fingerprint


def test_traffic_in_pieces_gives_the_same_run(tmp_path, monkeypatch):
    scenario = {
        "fixed": standing(**{f"v{n}": 60 * n for n in range(8)}),
        "duration_s": 2.5,
        "timestep": 1,
        "behaviours": {"beacon": {}, "w": {"use": HazardWarning, "with": {"origins": "v0"}}},
    }
    whole = study.run(scenario)
    monkeypatch.setattr(_run, "_MOST_TRAFFIC_ROWS", 0)
    pieces = study.run(scenario | {"record": True}, tmp_path)
    assert pieces.summary == whole.summary
    assert_same_figures(whole, tmp_path / "recording")
    assert verify_source(tmp_path / "recording", None, {}).fingerprint == whole.fingerprint


@pytest.mark.slow
def test_memory_does_not_grow_with_the_timestep(monkeypatch):
    def peak(timestep):
        cars = standing(**{f"v{n}": 3 * n for n in range(60)})
        tracemalloc.start()
        try:
            study.run({"fixed": cars, "duration_s": 12, "timestep": timestep})
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    monkeypatch.setattr(_run, "_MOST_TRAFFIC_ROWS", 10_000)
    assert peak(12) < 1.3 * peak(0.1)


def test_a_table_with_other_columns_is_read_by_their_names():
    stored = np.array([(7.5, 3, 1, 99)], [("sinr_db", "<f4"), *ARRIVAL.descr[2::-2], ("x", "u1")])
    traffic = Traffic(5, 5, NO_STATIONS, NO_SENDS, Outcomes(arrivals=stored))
    layouts = {**LAYOUTS, "arrivals": stored.dtype.descr}
    arrivals = unpack_traffic(pack_traffic(traffic), layouts).outcomes.arrivals
    assert (arrivals.dtype, arrivals.tolist()) == (ARRIVAL, [(1, 0, 3, 0)])
