"""What the benchmarks share: the traffic, a client that only reads, and the tables."""

from __future__ import annotations

import socket
import struct
import subprocess
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np
import orjson

from ers_bridge.core import Snapshot, texts
from ers_bridge.protocol import json_frame

STEP_NS = 100_000_000


def traffic(count: int, replaced: float = 0.002) -> Iterator[Snapshot]:
    """Yield snapshots 0.1 s apart. In each, all vehicles move and a share of them is replaced.

    They drive straight on at 5 to 20 m/s. As in SUMO's lists, the new ones come last.
    """
    random = np.random.default_rng(1)
    ids = texts(f"veh{number}" for number in range(count))
    types, sizes = texts(["car"] * count), np.full((count, 3), (4.5, 1.8, 1.5), np.float32)
    poses = random.uniform((0, 0, 0, -3, 5, 0), (5000, 5000, 0, 3, 20, 0), (count, 6))
    made, stamp_ns, leaving = count, time.time_ns(), max(1, round(count * replaced))
    while True:
        yield Snapshot(stamp_ns, "map", ids, types, poses, sizes)
        gone = random.choice(count, leaving, replace=False)
        new = texts(f"veh{number}" for number in range(made, made + leaving))
        ids = np.concatenate((np.delete(ids, gone), new))
        poses = np.concatenate((np.delete(poses, gone, axis=0), poses[gone]))
        poses[:, 0] += 0.1 * poses[:, 4] * np.cos(poses[:, 3])
        poses[:, 1] += 0.1 * poses[:, 4] * np.sin(poses[:, 3])
        made, stamp_ns = made + leaving, stamp_ns + STEP_NS


def odometry(stamp_ns: int, x: float, y: float) -> bytes:
    """Return the serialized Odometry of a vehicle that goes east at 10 m/s."""
    header = struct.pack("<4xiII4sI4s", *divmod(stamp_ns, 10**9), 4, b"map", 4, b"car")
    pose, twist = struct.pack("<7d288x", x, y, 0, 0, 0, 0, 1), struct.pack("<d328x", 10)
    return b"\0\1" + header[2:] + pose + twist


class Reader:
    """A client that reads each response and parses none, so that it costs next to nothing."""

    def __init__(self, port: int, features: Sequence[str]) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._file = self._socket.makefile("rb")
        self._frames = 2 if "packed" in features else 1
        self._read()
        self._socket.sendall(json_frame({"type": "INIT_ACK", "features": features}))

    def step(self, number: int) -> list[bytes]:
        self._socket.sendall(json_frame({"type": "STEP_REQUEST", "sim_time": number / 10}))
        first = self._read()
        if first.startswith(b'{"type":"ERROR"'):
            raise RuntimeError(orjson.loads(first)["message"])
        return [first, *(self._read() for _ in range(1, self._frames))]

    def close(self) -> None:
        self._file.close()
        self._socket.close()

    def _read(self) -> bytes:
        return self._file.read(int.from_bytes(self._file.read(4), "big"))


@contextmanager
def server(command: Sequence[str]) -> Iterator[tuple[subprocess.Popen[str], int]]:
    """Start a program that says on stderr where it listens. Yields it with its port."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = next((line for line in process.stderr or () if "listening on" in line), None)
            if said is None:
                raise RuntimeError(f"this did not start: {' '.join(command)}")
            # With a full pipe, the program would stand still.
            threading.Thread(target=list, args=[process.stderr], daemon=True).start()
            yield process, int(said.rpartition(":")[2])
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(3)
            process.kill()  # rclpy's signal handler does not always end a spin


def cpu_seconds(pid: int) -> float:
    """Return the CPU time of all threads of a process, from the clock that Linux keeps for it."""
    return time.clock_gettime(~pid << 3 | 2)


def print_table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("|", " | ".join(head), "|\n|" + " --- |" * len(head), flush=True)
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
    print()
