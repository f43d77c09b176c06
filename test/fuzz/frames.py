"""Fuzzes the session with atheris: no bytes may be an internal error. Arguments go to libFuzzer."""

import logging
import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))
with atheris.instrument_imports(include=["ers_bridge"]):
    from ers_bridge.protocol import Session
    from ers_bridge.radio import Packet
    from support.frames import ACK, step
    from support.scripted import setup
    from support.wire import frame

HEARD = {"id": 1, "receiver": "b", "time_ns": 190_000_000, "rssi_dbm": -70.5}
WHOLE = [
    ACK | {"features": ["packets", "packed", "summary"], "seed": 1},
    *(step(0), step(0.1), step(0.2, receptions=[HEARD])),
    {"type": "CLOSE", "unsent": [{"id": 2, "reason": "run_ended"}]},
]
PACKETS = [Packet(number, "a", "", "", b"x") for number in (1, 2)]


def check(data):
    """The first byte says whether the rest is the raw stream, or one frame on each line."""
    sent = []
    session = Session(setup(lambda time: {"a": (), "b": ()}, packets=PACKETS), sent.append)
    session.receive(b"".join(map(frame, data[1:].split(b"\n"))) if data[:1] == b"L" else data)
    session.hang_up()
    assert not sent or b'"code":"internal"' not in sent[-1], sent[-1]


if __name__ == "__main__":
    logging.disable()
    Path(sys.argv[1], "lines").write_bytes(b"L" + b"\n".join(frame(one)[4:] for one in WHOLE))
    Path(sys.argv[1], "stream").write_bytes(b"".join(map(frame, WHOLE)))
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
