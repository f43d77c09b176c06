"""Packets over the range, delay and loss medium."""

import math

from ers_bridge.radio import Packet
from support.scripted import serve, snapshot

MS = 1_000_000


def exchange(plain, script, packets, *options, until=1.0, **settings):
    received = []
    with serve(script, packets=packets, until=until, received=received) as server:
        run = plain.run(server.port, *options, config="Radio", exact="false", **settings)
    assert run.scalar("packetsSent") == run.scalar("sent", "medium")
    assert run.scalar("packetsDelivered") == run.scalar("delivered", "medium") == len(received)
    assert run.scalar("packetsOffered") == run.scalar("packetsSent") + sum(run.refused.values())
    return run, received


def test_range_delay_and_unicast(plain):
    cars = {"a": (0, 0), "near": (0, 60), "edge": (60, 0, 80), "far": (100.001, 0)}
    packets = [
        Packet(34 * MS + 1, "a", "", "hello", b"\x00\xff"),
        Packet(35 * MS, "a", "near", "", b"for one"),
        Packet(36 * MS, "a", "far", "", b"out of range"),
        Packet(37 * MS, "a", "nobody", "", b"to no one"),
    ]
    options = ["--*.medium.range=100m", "--*.medium.delay=250ms"]
    _, received = exchange(plain, lambda t: cars, packets, *options)
    assert [(r.receiver, r.payload, r.air_ns, r.arrived_ns) for r in received] == [
        ("near", b"\x00\xff", 134 * MS + 1, 384 * MS + 1),
        ("edge", b"\x00\xff", 134 * MS + 1, 384 * MS + 1),
        ("near", b"for one", 135 * MS, 385 * MS),
    ]
    assert all(math.isnan(r.rssi_dbm) for r in received)


def test_loss_is_the_radios_and_follows_the_seed(plain):
    packets = [Packet(k * MS // 2 + 1, "a", "", "", b"") for k in range(1000)]
    outcomes = []
    for seed in (1, 1, 2):
        options = ["--*.medium.lossProbability=0.25", f"--seed-set={seed}"]
        run, received = exchange(plain, lambda t: {"a": (0, 0), "b": (1, 0)}, packets, *options)
        assert run.scalar("packetsSent") == 1000 == len(received) + run.scalar("lost", "medium")
        assert 700 < len(received) < 800
        outcomes.append([r.packet_id for r in received])
    assert outcomes[0] == outcomes[1] != outcomes[2]


def test_every_packet_is_accounted_for(plain):
    def script(t):
        cars = {"a": (0, 0), "mute": (1, 0)} | ({"leaver": (2, 0)} if t < 0.25 else {})
        return snapshot(cars, t, types={"mute": "bare"})

    packets = [
        Packet(50 * MS, "mute", "", "", b"it has no radio"),
        Packet(199 * MS + 1, "a", "", "", b"its receiver leaves while it is under way"),
        Packet(250 * MS, "leaver", "", "", b"its sender has left"),
        Packet(450 * MS, "a", "", "", b"the run ends first"),
    ]
    run, received = exchange(
        plain,
        script,
        packets,
        "--sim-time-limit=0.52s",
        vehicleModuleTypeMap='{"bare": "ers_bridge.BridgeMobility"}',
    )
    assert received == []
    assert run.refused == {"no_radio": 1, "departed_sender": 1, "run_ended": 1}


def test_receptions_after_the_last_step_reach_the_bridge(plain):
    cars = {"a": (0, 0), "b": (1, 0)}
    packets = [Packet(110 * MS, "a", "", "", b"last")]
    _, received = exchange(plain, lambda t: cars, packets, "--sim-time-limit=0.25s")
    assert [r.arrived_ns for r in received] == [211 * MS]
