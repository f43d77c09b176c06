"""A peer that talks nonsense: to OMNeT++, and to the client under ASan and UBSan."""

import contextlib
import json
import math
import random
import shutil
import socket
import struct
import subprocess
import threading
import time
from pathlib import Path

import pytest

from support.parts import ROOT, executable


def frame(body):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return struct.pack(">I", len(body)) + body


def init(*features, **keys):
    return frame({"type": "INIT", "timestep": 0.1, "protocol": 1, "features": features} | keys)


def response(**keys):
    car = {"id": "a", "x": 1, "y": 2, "z": 0, "yaw": 0, "speed_mps": 0} | keys.pop("car", {})
    body = {"type": "STEP_RESPONSE", "sim_time": 0, "despawned": [], "spawned": ["a"]}
    return frame(body | {"vehicles": [car]} | keys)


def packed(*handles, spawn=0, x=1.0):
    rows = struct.pack("<6d", x, 0, 0, 0, 0, 0) * len(handles)
    poses = struct.pack(f"<II{len(rows)}s{len(handles)}I", len(handles), 0, rows, *handles)
    return init("packed") + response(spawn_info=[{"id": "a", "handle": spawn}]) + frame(poses)


PACKET = {"id": 1, "sender": "a", "receiver": "", "size": 1, "air_ns": -1}
ERROR = frame({"type": "ERROR", "code": "source", "message": "the bag is damaged"})

BAD_REPLIES = {
    "it closed the connection": b"",
    "in the middle of a frame": init()[:-3],
    "a frame of 0 bytes": b"\0\0\0\0",
    "the header is 'HTTP'": b"HTTP/1.1 400 Bad Request\r\n",
    "not a JSON object in UTF-8: it starts '[]'": frame(b"[]"),
    "not a JSON object in UTF-8": frame(b'{"type":"\xff"}'),
    "nested too deeply": frame(b"[" * 100_000),
    "'protocol' is missing": init(protocol=None),
    "it speaks protocol 2": init(protocol=2),
    "'timestep' is missing or not between": init(timestep=0),
    "'STEP_RESPONSE' came out of turn": response(),
    "'WAIT' came out of turn": init() + frame({"type": "WAIT"}),
    "it answers sim_time 5.0 when asked for 0.0": init() + response(sim_time=5),
    "despawns 'b', which is not present": init() + response(despawned=["b"]),
    "spawns 'a', which is already present": init() + response(spawned=["a", "a"]),
    "pose for 'b', which was never spawned": init() + response(car={"id": "b"}),
    "no pose for 'a'": init() + response(vehicles=[]),
    "'x' is missing or not a number": init() + response(car={"x": None}),
    "'stamp_ns' is missing or not a 64-bit integer": init() + response(stamp_ns=2**63),
    "the handle 4000000000 of 'a' is out of range": packed(0, spawn=4_000_000_000),
    "the handle 1, which nobody holds": packed(1),
    "two poses for 'a'": packed(0, 0),
    "the pose of 'a' is not finite": packed(0, x=math.nan),
    "does not hold packed poses": packed()[:-12] + frame(b"\xff\xff\xff\xff\0\0\0\0"),
    "(source): the bag is damaged": packed()[:-12] + ERROR,
    "on air in the past": init("packets") + response(transmissions=[PACKET]),
}


@contextlib.contextmanager
def peer_that_says(script, trickle=b""):
    """Yields a port where these bytes, and then the end of the stream, meet the first client."""

    def talk():
        connection, _ = listener.accept()
        with connection, contextlib.suppress(OSError):
            connection.sendall(script)
            for byte in trickle:
                time.sleep(0.1)
                connection.sendall(bytes([byte]))
            connection.shutdown(socket.SHUT_WR)
            while connection.recv(4096):
                pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=talk, daemon=True).start()
        yield listener.getsockname()[1]


@pytest.mark.parametrize("cause", BAD_REPLIES)
def test_a_bad_reply_stops_the_run_before_any_module_moves(plain, cause):
    packets = "true" if b'"packets"' in BAD_REPLIES[cause] else "false"
    with peer_that_says(BAD_REPLIES[cause]) as port:
        run = plain.run(port, packets=packets, status=1)
    assert cause in run.output
    assert run.steps == {}


def test_a_frame_on_a_slow_link_may_take_longer_than_the_time_out(processes):
    script = init() + response()
    with peer_that_says(script[:-25], trickle=script[-25:]) as port:
        command = [executable("step_client"), "--port", port, "--steps", 1, "--timeout", 2]
        assert ",a,1,2,0,0,0" in processes.run(*command)


def test_packets_need_a_bridge_that_offers_them(plain):
    with peer_that_says(init()) as port:
        assert "does not offer packets" in plain.run(port, packets="true", status=1).output


@pytest.fixture(scope="module")
def sanitized(tmp_path_factory):
    """The folder of step_client and fuzz_session, built with the sanitizers."""
    folder = tmp_path_factory.mktemp("sanitized")
    client = ROOT / "omnetpp" / "client"
    sanitizers = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    compiler = [*filter(None, [shutil.which("ccache")]), "c++", "-std=c++17", *sanitizers]

    def compiled(source):
        flags = ["-D_GLIBCXX_ASSERTIONS", f"-I{client}", "-c", source, "-o", f"{source.stem}.o"]
        subprocess.run([*compiler, *flags], check=True, cwd=folder)
        return flags[-1]

    library = [compiled(source) for source in client.glob("*.cc")]
    for main in (ROOT / "omnetpp/tools/step_client.cc", Path(__file__).parent / "fuzz_session.cc"):
        link = [*compiler, *library, compiled(main), "-o", main.stem]
        subprocess.run(link, check=True, cwd=folder)
    return folder


def hear(sanitized, script, *arguments):
    """Return the status and the message of a client that hears these bytes and survives them."""
    with peer_that_says(script) as port:
        command = [sanitized / "step_client", "--port", str(port), "--retries", "0", *arguments]
        done = subprocess.run(command, capture_output=True, check=False)
    message = done.stderr.decode(errors="replace")
    assert "Sanitizer" not in message and "runtime error" not in message, message
    assert done.returncode == 0 or (done.returncode, message[:13]) == (1, "step_client: "), message
    return done.returncode, message


def test_the_client_alone_names_each_bad_reply(sanitized):
    for cause, script in BAD_REPLIES.items():
        if b'"packets"' not in script:
            status, message = hear(sanitized, script)
            assert status == 1
            assert cause in message


def test_a_damaged_stream_under_the_sanitizers(sanitized):
    """This reaches the lengths in front of the frames, which fuzz_session does not have."""
    padding = "x" * 70_000  # makes the buffer grow
    second = response(sim_time=0.1, spawned=[], padding=padding) + packed(0)[-64:]
    whole = packed(0) + second
    assert hear(sanitized, whole, "--steps", "2")[0] == 0

    headers = [0]
    while (end := headers[-1] + 4 + int.from_bytes(whole[headers[-1] :][:4], "big")) < len(whole):
        headers.append(end)
    draw = random.Random(1)
    statuses = []
    for _ in range(100):
        damaged = bytearray(whole)
        at = draw.choice(headers) + draw.randrange(draw.choice([4, 60]))
        damaged[at : at + draw.choice([0, 1, 1, 1, 5, len(whole)])] = draw.randbytes(1)
        statuses.append(hear(sanitized, damaged, "--steps", "2")[0])
    assert statuses.count(1) > 80


def test_fuzzed_frames_under_the_sanitizers(sanitized, processes):
    output = processes.run(sanitized / "fuzz_session", 1, 2000)
    counts = dict(word.split("=") for word in output.split())
    assert int(counts["refused"]) > 1000
    assert int(counts["completed"]) > 20
