"""A recording repeats the spread of packets that shared a clock's tick."""

import json
import socket

import pytest

from ers_bridge.protocol import Server
from ers_bridge.radio import Packet
from ers_bridge.recording import open_replay, verify
from support.scripted import run

MS = 1_000_000


def recorded(path, tick_ns):
    packets = [Packet(ms * MS, name, "", "", b"") for ms in (50, 100, 150) for name in "cab"]
    session = run(lambda time: dict.fromkeys("abc", ()), radio=True, packets=packets, record=path)
    session.outbox.air_times.ticks.tick_ns = tick_ns
    for step in range(4):
        session.step(step * 100 * MS)
    session.close()
    return session.fingerprint


@pytest.mark.parametrize("tick_ns", [None, 0, 2 * MS, 50 * MS])
def test_it_verifies(tmp_path, tick_ns):
    fingerprint = recorded(tmp_path / "kept", tick_ns)
    assert verify(open_replay(tmp_path / "kept", {}), None).fingerprint == fingerprint


def test_with_step_timing_it_does_not_offer_exact_timing(tmp_path):
    recorded(tmp_path / "kept", None)
    with (
        Server(open_replay(tmp_path / "kept", {"port": 0}).setup) as server,
        socket.create_connection(("127.0.0.1", server.port)) as client,
    ):
        features = json.loads(client.recv(4096)[4:])["features"]
    assert "packets" in features
    assert "exact" not in features
