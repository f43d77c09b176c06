"""`--radio simu5g`."""

import json
import re
import shutil
import sys

import numpy as np
import pytest

from ers_bridge import study
from ers_bridge.core import BridgeError
from ers_bridge.recording import open_replay, verify
from ers_bridge.simulators import Install
from support.frameworks import churn, radio_of, scalars
from support.parts import ROOT, executable, require
from support.scenarios import MS, exchange, rows, send, standing, write_trace

WEST = {"id": "west", "type": "gnb", "x": 0, "y": 50, "z": 25}
EAST = WEST | {"id": "east", "x": 300}
SERVER = {"id": "server", "type": "server", "x": 0, "y": 0}
CLEAR = ["**.fixedLos = true", "**.shadowing = false"]
SINR_VECTORS = ["**.*SinrDl:vector.vector-recording = true"]

# Simu5G's own network and applications, with the settings that we give it.
NATIVE = """[General]
network = simu5g.simulations.nr.networks.SingleCell_Standalone
sim-time-limit = 5s
output-scalar-file = omnetpp/omnetpp.sca
output-vector-file = omnetpp.vec
*.configurator.config = xml("<config><interface address='10.x.x.x' netmask='255.x.x.x'/></config>")
**.numBands = 50
**.ueTxPower = 23dBm
**.mobility.initFromDisplayString = false
*.gnb.mobility.initialX = 0m
*.gnb.mobility.initialY = -50m
*.gnb.mobility.initialZ = 25m
*.ue[0].mobility.initialX = 80m
*.ue[0].mobility.typename = "LinearMobility"
*.ue[0].mobility.speed = {speed}mps
*.ue[0].mobility.initialMovementHeading = 0deg
*.ue[0].mobility.updateInterval = 0.1ms
**.mobility.initialY = 0m
**.mobility.initialZ = 0m
*.ue[0].nrServingNodeId = 1
*.ue[0].numApps = 1
*.server.numApps = 1
*.{sender}.app[0].typename = "CbrSender"
*.{receiver}.app[0].typename = "CbrReceiver"
**.app[0].destAddress = "{receiver}"
**.app[0].packetSize = 400B
**.app[0].samplingTime = 0.0503s
**.app[0].startTime = 0.5s
"""


@pytest.fixture
def simu5g():
    return radio_of("simu5g")


def run_native(processes, folder, way, speed, *lines):
    sender, receiver = ("ue[0]", "server") if way == "uplink" else ("server", "ue[0]")
    text = NATIVE.format(sender=sender, receiver=receiver, speed=speed)
    (folder / "omnetpp.ini").write_text(text + "\n".join(lines))
    networks = require("simu5g") / "simulations"
    processes.run(Install.find("simu5g").launcher(), "-u", "Cmdenv", "-n", networks)


def run_bridged(radio, folder, way, speed):
    """The same UE and packets as in NATIVE."""
    sender, receiver = ("ue", "server") if way == "uplink" else ("server", "ue")
    plan = [send(500 * MS + n * 50_300_000, sender, 400, receiver=receiver) for n in range(89)]
    times = np.arange(51) / 10
    trace = write_trace(folder / "ue.csv", lambda time: {"ue": (80 + speed * time, 0)}, times)
    keys = {"sources": [trace], "fixed": [WEST, SERVER], "duration_s": 5}
    return exchange({}, plan, radio=radio, output=folder / "out", **keys)


def vector(path, name):
    """Return the values that OMNeT++ has recorded under this name."""
    text = path.read_text()
    numbers = "|".join(re.findall(rf"^vector (\d+) \S+ {name}:vector", text, re.M))
    return np.array(re.findall(rf"^(?:{numbers})\t.*\t(\S+)$", text, re.M), float)


@pytest.mark.parametrize("speed", [0, 30])
@pytest.mark.parametrize("way", ["uplink", "downlink"])
def test_a_ues_latency_is_that_of_simu5gs_own_application(simu5g, processes, tmp_path, way, speed):
    run_native(processes, tmp_path, way, speed, *CLEAR)
    (theirs,) = scalars(tmp_path, r"app\[0\] cbrFrameDelay:mean")
    radio = simu5g | {"server_delay_s": 0.01, "ini": CLEAR}
    results, heard = run_bridged(radio, tmp_path, way, speed)
    ours = results.summary[f"{way}_latency_mean_s"] - 0.01
    print(f"{way} at {speed} m/s: {ours:.6f} s, and natively {theirs:.6f} s")
    assert (len(heard), ours) == (89, pytest.approx(theirs, rel=0.05))
    assert results.summary[f"{way}_mbps"] == pytest.approx(89 * 400 * 8 / 5e6)
    assert results.links[f"{way}_mbps"].mean() == pytest.approx(89 * 400 * 8 / 5e6)


def test_a_moving_ues_signal_fades_as_in_simu5gs_own_network(simu5g, processes, tmp_path):
    lines = [*CLEAR, *SINR_VECTORS]
    run_native(processes, tmp_path, "uplink", 30, *lines)
    run_bridged(simu5g | {"ini": lines}, tmp_path, "uplink", 30)
    theirs = vector(tmp_path / "omnetpp.vec", "measuredSinrDl")
    ours = vector(tmp_path / "out/omnetpp/omnetpp.vec", "measuredSinrDl")
    changes = [np.median(abs(np.diff(sinr_db))) for sinr_db in (ours, theirs)]
    print(f"SINR {ours.mean():.1f} dB, natively {theirs.mean():.1f} dB; median changes {changes}")
    assert ours.mean() == pytest.approx(theirs.mean(), abs=0.5)
    assert changes[0] == pytest.approx(changes[1], rel=0.2)


def test_line_of_sight_is_the_same_at_both_ends_and_changes_on_the_way(simu5g, tmp_path):
    """At 100 m from the cell, TR 38.901 gives it a probability of 0.35."""

    def circle(time):
        return {"ue": (100 * np.cos(5 * time), 50 + 100 * np.sin(5 * time))}

    trace = write_trace(tmp_path / "ue.csv", circle, np.arange(101) / 10)
    plan = [send((n * 100 + 50) * MS, "server", receiver="ue") for n in range(99)]
    ini = ["**.shadowing = false", "**.fading = false", *SINR_VECTORS]
    radio = simu5g | {"ini": ini, "server_delay_s": 0}
    keys = {"sources": [trace], "fixed": [WEST, SERVER], "duration_s": 10}
    exchange({}, plan, radio=radio, output=tmp_path / "out", **keys)
    at_cell, at_ue = (
        vector(tmp_path / "out/omnetpp/omnetpp.vec", name)
        for name in ("measuredSinrDl", "rcvdSinrDl")
    )
    assert np.ptp(at_cell) == pytest.approx(20, abs=1)
    shares = [np.mean(sinr_db > at_cell.max() - 10) for sinr_db in (at_cell, at_ue)]
    assert shares[0] == pytest.approx(0.35, abs=0.15)
    assert shares[1] == pytest.approx(shares[0], abs=0.03)


def test_the_noise_is_that_of_the_carriers_width(simu5g, tmp_path):
    def sinr_db(name, **keys):
        radio = simu5g | keys | {"ini": [*CLEAR, "**.fading = false", *SINR_VECTORS]}
        fixed = [WEST, *standing(ue=80)]
        exchange({}, [], radio=radio, fixed=fixed, duration_s=0.2, output=tmp_path / name)
        return vector(tmp_path / name / "omnetpp/omnetpp.vec", "measuredSinrDl").mean()

    narrow, wide = sinr_db("a", resource_blocks=10), sinr_db("b", resource_blocks=50, numerology=1)
    assert narrow - wide == pytest.approx(10, abs=0.02)


def test_a_broadcast_goes_through_the_server_to_those_in_range(simu5g):
    keys = {"fixed": [WEST, SERVER, *standing(a=100, b=190, c=210, d=-90)], "duration_s": 2}
    plan = [
        send(300 * MS, "a"),
        send(500 * MS, "server"),
        send(700 * MS, "a", 60_000, receiver="c"),
    ]
    found = exchange({}, plan, radio=simu5g | {"range_m": 100}, **keys)
    assert sorted(found.pairs) == ["ab", "ac", "aserver", "servera", "serverd"]
    summary = found.results.summary
    assert summary["between_vehicles_latency_mean_s"] > summary["uplink_latency_mean_s"] > 0.005


@pytest.mark.parametrize("ends", [("a", "server"), ("server", "a")])
def test_a_stream_of_images_arrives_whole(simu5g, ends):
    plan = [send(n * 50 * MS, ends[0], 60_000, receiver=ends[1]) for n in range(1, 11)]
    heard = exchange({}, plan, radio=simu5g, fixed=[WEST, SERVER, *standing(a=100)]).heard
    assert [len(one.payload) for one in heard] == [60_000] * 10


def test_a_handover_delays_packets_and_keeps_the_link(simu5g, tmp_path):
    trace = write_trace(tmp_path / "car.csv", lambda t: {"car": (50 * t, 0)}, np.arange(61) / 10)
    ends = (("server", "car"), ("car", "server"))
    plan = [send(n * 20 * MS, one, receiver=other) for n in range(10, 290) for one, other in ends]
    third = WEST | {"id": "north", "y": 3000}
    keys = {"sources": [trace], "fixed": [WEST, third, EAST, SERVER], "duration_s": 6}
    radio = simu5g | {"ini": ["**.shadowing = false", "**.fading = false", "**.fixedLos = true"]}
    results, heard = exchange({}, plan, radio=radio, output=tmp_path / "out", **keys)
    assert rows(results.cells, "vehicle", "cell") == [("car", "west"), ("car", "east")]
    assert (results.summary["handovers"], results.summary["pdr"] > 0.98) == (1, True)
    slowest = max(heard, key=lambda one: one.arrived_ns - one.air_ns)
    assert 3 < results.cells["time_s"][1] == pytest.approx(slowest.arrived_ns / 1e9, abs=0.05)
    assert "Serving cell" in (tmp_path / "out/report.html").read_text("utf-8")


@pytest.mark.parametrize("seed", range(2))
def test_ues_come_and_go_among_handovers(simu5g, tmp_path, seed):
    scenario = churn(tmp_path) | {"radio": simu5g, "fixed": [WEST, EAST, SERVER], "seed": seed}
    summary = study.run(scenario, tmp_path / "out").summary
    assert summary["handovers"] > 5
    received = sum(scalars(tmp_path / "out", r"app\[0\] packetReceived:count"))
    assert summary["packets"]["delivered"] == received > 100


def test_real_traffic_gives_the_same_twice_and_udp_counts_the_same(simu5g, tmp_path):
    scenario = {"sources": [require("data") / "ngsim_us101.csv"], "fixed": [WEST], "radio": simu5g}
    scenario["record"] = True
    first, second = (study.run(scenario, tmp_path / name).summary for name in "ab")
    assert (first, first["duration_s"], first["warnings"]) == (second, 10, [])
    assert (
        verify(open_replay(tmp_path / "a/recording", {}), None).fingerprint == first["fingerprint"]
    )
    assert first["versions"]["Simu5G"].startswith("1.")
    for ours, theirs in (("sent", "packetSent"), ("delivered", "packetReceived")):
        count = sum(scalars(tmp_path / "a", rf"node\[\d+\]\.udp {theirs}:count"))
        assert first["packets"][ours] == count > 1000


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"fixed": [SERVER]}, "fixed has 0 units of type gnb"),
        ({"fixed": [WEST, SERVER, SERVER | {"id": "2"}]}, "2 units of type server"),
        ({"timestep": 1 / 30}, "a whole number of milliseconds"),
    ],
)
def test_a_network_that_cannot_be_is_refused(keys, message):
    with pytest.raises(BridgeError, match=message):
        study.run({"fixed": [WEST], "duration_s": 1, "radio": {"model": "simu5g"}} | keys)


def test_what_it_cannot_do_is_said(simu5g, monkeypatch):
    keys = {"radio": simu5g, "fixed": [WEST, SERVER, *standing(a=9, b=20)]}
    found = exchange({}, [send(MS, "a", power_dbm=3)], **keys)
    assert "ignores a packet's own priority and power" in found.results.summary["warnings"][0]
    monkeypatch.setattr("ers_bridge.simulators._simu5g.MOST_UES", 1)
    with pytest.raises(BridgeError, match="at most 1 UEs"):
        exchange({}, [], **keys)


def test_a_sweep_compares_the_directions(simu5g, tmp_path):
    scenario = {"radio": simu5g, "fixed": [WEST, SERVER, *standing(a=9)], "duration_s": 1}
    swept = study.sweep(scenario | {"sweep": {"radio.server_delay_s": [0, 0.02]}}, tmp_path)
    assert np.diff(swept.runs["downlink_latency_mean_s"]) == pytest.approx([0.02], abs=0.001)
    assert "mean uplink latency" in (tmp_path / "report.html").read_text("utf-8")


def test_the_example_drives_a_car_through_a_handover(simu5g, processes, tmp_path):
    shutil.copytree(ROOT / "examples/remote_driving", tmp_path, dirs_exist_ok=True)
    bridge = processes.start(
        *(executable("bridge_node"), "--ros-args", "--params-file", "bridge.yaml", "-p", "port:=0")
    )
    _, desk = (processes.start(sys.executable, f"{name}.py") for name in ("car", "desk"))
    bridge.finish()
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (summary["handovers"] >= 1, summary["pdr"] > 0.98) == (True, True)
    assert float(re.search(r"at most (\S+) m", desk.interrupt())[1]) < 0.5
