"""The feature `exact`, with a client written from docs/reference/protocol.md alone."""

import base64
import struct

import pytest

from ers_bridge.radio import Packet
from ers_bridge.vehicles import Behaviour
from support.scripted import serve
from support.wire import BaseClient

MS = 1_000_000


def rows(layout, *values):
    return base64.b64encode(b"".join(struct.pack(layout, *one) for one in values)).decode()


AIRED = {"aired": rows("<qq", (1, 6 * MS))}


def arrival(packet=1, time_ns=7 * MS, station=1):
    return {"arrivals": rows("<qqif", (packet, time_ns, station, -70))}


class Ear(Behaviour):
    def on_packet(self, reception):
        self.send_packet(b"answer")


@pytest.fixture
def client():
    """It has had the first step, and a packet that goes on air at 6 ms."""
    script, packets = lambda time: {"a": (), "b": (9,)}, [Packet(-1, "a", "", "c", b"abc")]
    with (
        serve(script, packets=packets, behaviours=[f"{__name__}:Ear"], until=0.1) as server,
        BaseClient(server.port, ack=False) as it,
    ):
        it.send(
            {
                "type": "INIT_ACK",
                "features": ["packets", "exact", "summary"],
                "stack_delay_ns": 6 * MS + 1,
            }
        )
        it.send({"type": "TURN", "time_ns": 0})
        it.step, it.grant = it.read(), it.read()
        yield it


def test_a_whole_session(client):
    assert client.step["spawned"] == ["a", "b"]
    assert client.grant["joined"] == [{"station": 0, "id": "a"}, {"station": 1, "id": "b"}]
    assert client.grant["listening"][1] == {"station": 1, "channels": 2**64 - 1}
    assert client.grant["until_ns"] == 100 * MS
    send = struct.unpack("<3qQ4id", base64.b64decode(client.grant["sends"]))
    assert send[:8] == (1, -1, 6 * MS, 1, 0, -1, 3, -1)

    client.send({"type": "TURN", "time_ns": 13 * MS + 2} | AIRED | arrival())
    answer = struct.unpack("<3qQ4id", base64.b64decode(client.read()["sends"]))
    assert answer[:3] == (2, 7 * MS, 13 * MS + 1)
    client.send({"type": "TURN", "time_ns": 100 * MS, "unsent": rows("<qq", (2, 2))})
    assert (client.read()["sim_time"], client.read()["until_ns"]) == (0.1, 200 * MS)
    client.send({"type": "TURN", "time_ns": 200 * MS})
    assert (client.read()["finished"], client.read()["end"]) == (True, True)
    client.send({"type": "CLOSE"})
    counts = client.read()["packets"]
    assert (counts["sent"], counts["delivered"], counts["refused"]) == (1, 1, {"queue_full": 1})


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"time_ns": 100 * MS + 1}, "but its turn was from"),
        ({"time_ns": 0.5}, "time_ns must be an integer"),
        ({"aired": "AAAA"}, "base64 of rows of 16 bytes"),
        ({"aired": [1]}, "base64 of rows"),
        (arrival(), "received that was not on air"),
        (AIRED | arrival(packet=2), "a packet is not between"),
        (AIRED | arrival(station=2), "a station is not between"),
        (AIRED | arrival(time_ns=5 * MS), "not be before their air_ns"),
        (AIRED | arrival(time_ns=8 * MS), "lie inside the turn"),
        (AIRED | arrival() | {"time_ns": 14 * MS}, "ran on past packet 1"),
        (AIRED | {"unsent": rows("<qq", (1, 2))}, "reported twice"),
        ({"unsent": rows("<qq", (1, 99))}, "a reason is not between"),
        ({"busy": rows("<qif", (8 * MS, 0, 2))}, "a ratio is not between"),
        ({"type": "STEP_REQUEST", "sim_time": 0.1}, "expected TURN"),
    ],
)
def test_what_cannot_be_true_is_refused(client, frame, message):
    client.send({"type": "TURN", "time_ns": 8 * MS} | frame)
    assert message in client.read()["message"]
