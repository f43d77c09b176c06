"""The metrics of a recording with step timing."""

import math

import numpy as np
import pytest

from ers_bridge.radio import RadioReport
from ers_bridge.results._recorded import MeasuredRecording
from support.recordings import MS, packet, record
from support.scenarios import rows
from support.scripted import run, serve, snapshot
from support.simulator import Simulator

ROW = {"a": (0,), "b": (10,), "c": (20,)}


@pytest.fixture
def delivery(tmp_path):
    return lambda *run, **radio: measured(record(tmp_path / "run", *run, **radio))


def measured(path, bin_m=1, max_m=200):
    return MeasuredRecording(path, {"measure.bin_m": bin_m, "measure.max_m": max_m})


def bins(recording):
    """Map each bin's far end to its receptions and its pairs."""
    table, figures = recording.tables["delivery"], recording.figures
    found = {
        end: (received, pairs) for end, received, pairs in rows(table, "to_m", "received", "pairs")
    }
    if figures["pairs_beyond_max_m"]:
        found[math.inf] = (figures["received_beyond_max_m"], figures["pairs_beyond_max_m"])
    return found


def milliseconds(recording, name):
    values, counts, _ = recording.tables[name].values()
    return np.repeat(values * 1000, counts).round(6).tolist()


def test_a_broadcast_counts_everyone_else_and_a_unicast_its_receiver(delivery):
    packets = [packet(10, "a"), packet(20, "b"), packet(30, "c", "a"), packet(40, "a", "c")]
    heard = [(1, "b", 111), (2, "a", 122), (2, "c", 123), (3, "a", 134), (4, "b", 145)]
    found = delivery(lambda time: ROW, 5, packets, heard)
    assert bins(found) == {10: (3, 3), 20: (1, 3)}
    assert +found.stepped.receptions == {"counted": 4, "overheard": 1}
    assert milliseconds(found, "latency") == [1, 2, 3, 4]
    assert milliseconds(found, "sending_delay") == [100] * 4


def test_distance_is_in_three_dimensions_at_the_moment_on_air(delivery):
    # It is made at 0.05 s, goes on air at 0.15 s, and arrives at 0.35 s.
    def script(time):
        scene = {"a": (), "b": (30 * time, 4, 12)}
        scene |= {"gone_before": (1,)} if time < 0.1 else {}
        scene |= {"gone_since": (2,)} if time < 0.2 else {"late": (3,)}
        return scene

    found = delivery(script, 9, [packet(50, "a")], [(1, "b", 350), (1, "late", 350)])
    assert bins(found) == {2: (0, 1), 13: (1, 1)}
    assert +found.stepped.receptions == {"counted": 1, "no_pose": 1}


def test_a_packet_that_goes_on_air_with_a_step_has_that_steps_poses(tmp_path, monkeypatch):
    monkeypatch.setattr("ers_bridge.radio.AirTimes._offset", lambda *arguments: 0)
    script = lambda time: {"a": (), "b": (round(100 * time),)}  # noqa: E731
    path = record(tmp_path / "run", script, 5, [packet(100, "a")], [(1, "b", 201)])
    assert bins(measured(path)) == {20: (1, 1)}


@pytest.mark.parametrize("step", [2, 150])
def test_an_unsent_packet_is_left_out_however_late_it_is_reported(delivery, step):
    packets = [packet(10, "a"), packet(20, "a")]
    found = delivery(lambda time: ROW, 160, packets, [(2, "c", 121)], [(1, step)])
    assert bins(found) == {10: (0, 1), 20: (1, 1)}
    assert +found.stepped.packets == {"counted": 1, "unsent": 1}


def test_what_may_be_under_way_at_the_end_is_left_out_received_or_not(delivery):
    # The last step is at 900 ms. The longest latency, 250 ms, shows only after it.
    packets = [packet(made, "a", "b") for made in (10, 540, 560, 610, 890)]
    found = delivery(lambda time: ROW, 10, packets, [(1, "b", 111), (3, "b", 661), (4, "b", 960)])
    assert bins(found) == {10: (1, 2)}
    assert +found.stepped.packets == {"counted": 2, "under_way": 3}


def test_receivers_with_no_pose_and_repeats_do_not_raise_the_ratio(delivery):
    packets = [packet(10, "a"), packet(20, "a", "rsu")]
    heard = [(1, "b", 115), (1, "b", 112), (1, "rsu", 113), (1, "a", 114), (2, "rsu", 121)]
    found = delivery(lambda time: ROW, 5, packets, heard)
    assert bins(found) == {10: (1, 1), 20: (0, 1)}
    assert +found.stepped.packets == {"counted": 1, "no_pose": 1}
    assert +found.stepped.receptions == {"counted": 1, "no_pose": 2, "repeated": 1, "overheard": 1}
    assert milliseconds(found, "latency") == [1, 2, 3]


def test_the_same_place_and_a_place_far_away_both_count(delivery):
    scene = {"a": (), "b": (), "c": (1e200,)}
    found = delivery(lambda time: scene, 5, [packet(10, "a")], [(1, "b", 111), (1, "c", 111)])
    assert bins(found) == {1: (1, 1), math.inf: (1, 1)}


@pytest.mark.parametrize("loss", [0, 0.3])
@pytest.mark.slow
def test_it_finds_the_range_and_the_loss_of_the_range_medium(processes, tmp_path, loss):
    def script(time):
        return {f"v{n}": (25 * n + 40 * time * (-1) ** n, 3 * n, n % 3) for n in range(16)}

    options = {"until": 12, "behaviours": ["ers_bridge.vehicles:AwarenessBeacon"]}
    medium = ["range=200m", f"lossProbability={loss}", "delay=250ms"]
    with serve(script, record=tmp_path / "run", **options) as server:
        simulator = Simulator(processes, config="Radio")
        simulation = simulator.run(
            server.port, *(f"--*.medium.{key}" for key in medium), exact="false"
        )

    found = measured(tmp_path / "run", 10, 250)
    assert found.fingerprint == simulation.bridge_fingerprint
    assert set(milliseconds(found, "latency")) == {250}
    assert found.stepped.packets.total() - found.stepped.packets["unsent"] >= simulation.scalar(
        "sent", "medium"
    )
    counts = bins(found)
    assert {200, 210, math.inf} <= set(counts)
    for end, (received, chances) in counts.items():
        expected = (1 - loss) * (end <= 200)
        assert abs(received - expected * chances) <= 4 * (chances * expected * loss) ** 0.5
    received, chances = np.sum([pair for end, pair in counts.items() if end <= 200], axis=0)
    assert chances > 5000
    assert received / chances == pytest.approx(1 - loss, abs=0.02)


def test_without_the_clients_word_a_refused_sender_has_no_radio(tmp_path):
    session = run(
        lambda time: ROW,
        radio=True,
        packets=[packet(10, "a"), packet(20, "c")],
        record=tmp_path / "run",
    )
    for step in range(5):
        report = RadioReport([(1, "b", 111 * MS, -70.0)], [(2, "no_radio")])
        session.step(step * 100 * MS, report if step == 2 else RadioReport())
    session.close(RadioReport())
    found = measured(tmp_path / "run")
    assert bins(found) == {10: (1, 1)}
    assert "1 as no_radio" in found.warnings[0]
    assert "1 of the 3 vehicles had no radio" in found.warnings[1]


@pytest.mark.slow
def test_vehicles_with_no_radio_are_no_losses(processes, tmp_path):
    """Only one vehicle sends, so the client has to tell who else has no radio."""
    scene = {f"v{n}": (10 * n,) for n in range(6)}
    packets = [packet(100 * k + 10, "v0") for k in range(9)] + [packet(20, "v0", "v5")]
    script = lambda time: snapshot(scene, types=dict.fromkeys(["v1", "v3", "v5"], "deaf"))  # noqa: E731
    with serve(script, packets=packets, until=2, record=tmp_path / "run") as server:
        types = '{"deaf": "Deaf"}'
        (tmp_path / "Deaf.ned").write_text(
            "module Deaf { submodules: m: ers_bridge.BridgeMobility; }"
        )
        Simulator(processes, config="Radio").run(
            server.port, "-n", tmp_path, vehicleModuleTypeMap=types, exact="false"
        )
    found = measured(tmp_path / "run")
    assert bins(found) == {20: (9, 9), 40: (9, 9)}
    assert +found.stepped.packets == {"counted": 9, "no_radio": 1}
    assert "3 of the 6 vehicles had no radio" in processes.cli("report", "run")
