"""How time and memory grow with vehicles and with steps, and a step's latency.

The bridge runs here with no DDS: each step gets a new serialized message from memory, and does all
that the node does from the slot on.
"""

from __future__ import annotations

import math
import multiprocessing
import resource
import socket
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from common import Reader, print_table, traffic

from ers_bridge.core import Settings, log, tune_gc, write_poses
from ers_bridge.engine import Setup
from ers_bridge.protocol import Server, Session, State, framed, json_frame
from ers_bridge.sources.live import LatestMobility, PacketQueue, RosClock, Slots

BEACONS = ("ers_bridge.vehicles:AwarenessBeacon",)
WARM_UP, STEPS = 15, 30
LONG_RUN, LATENCY_STEPS = 100_000, 1000

_Result = TypeVar("_Result")
_spawning = multiprocessing.get_context("spawn")


def _bridge(behaviours: Sequence[str] = ()) -> tuple[Setup, Callable[[bytes], None]]:
    """Return a bridge's set-up, and the function that puts a message into its slot."""
    log.disabled = True
    tune_gc()
    settings = Settings(topics=["/vehicle_poses"], behaviours=behaviours, port=0)
    slots = Slots(settings, RosClock(simulated=False))
    queue = PacketQueue(slots, lambda stamp_ns, receptions: {})
    setup = Setup(lambda run: LatestMobility(slots, queue).open(run), settings)
    return setup, partial(slots.put, "/vehicle_poses")


def _stepping(count: int, behaviours: Sequence[str], replaced: float = 0.002) -> Iterator[float]:
    """Make steps for a `packed` client with no radio, and yield the seconds that each took."""
    setup, put = _bridge(behaviours)
    session = Session(setup, lambda data: None)
    session.receive(json_frame({"type": "INIT_ACK", "features": ["packed"]}))
    for number, snapshot in enumerate(traffic(count, replaced)):
        message = write_poses(snapshot)
        request = json_frame({"type": "STEP_REQUEST", "sim_time": number / 10})
        started = time.perf_counter()
        put(message)
        session.receive(request)
        took = time.perf_counter() - started
        if session.state is State.CLOSED:
            raise RuntimeError("the session has ended with an ERROR")
        yield took


def _resident() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def _cost(count: int, behaviours: Sequence[str]) -> tuple[float, float]:
    """Return the mean seconds of a step, and the bytes that each vehicle adds to the process."""
    next(_stepping(300, behaviours))
    before, steps = _resident(), _stepping(count, behaviours)
    times = [next(steps) for _ in range(WARM_UP + STEPS)]
    return statistics.mean(times[WARM_UP:]), (_resident() - before) / count


def _long_run(behaviours: Sequence[str]) -> list[int]:
    marks = (LONG_RUN // 10, LONG_RUN // 2, LONG_RUN)
    steps = zip(range(1, LONG_RUN + 1), _stepping(100, behaviours, 0.02), strict=False)
    return [_resident() for number, _ in steps if number in marks]


def _apart(function: Callable[..., _Result], *arguments: Any) -> _Result:
    """Run it in a new process, whose memory tells of nothing else."""
    with ProcessPoolExecutor(1, _spawning) as pool:
        return pool.submit(function, *arguments).result()


def _most_in_real_time(behaviours: Sequence[str], count: int) -> str:
    """Return the largest count tried whose mean step takes less than 100 ms."""
    best = (0, 0.0)
    for _ in range(4):
        seconds = _apart(_cost, count, behaviours)[0]
        best = max(best, (count, seconds)) if seconds < 0.1 else best
        count = min(1_000_000, int(count * 0.095 / seconds) // 500 * 500)
    return f"{best[0]:,} ({best[1] * 1e3:.0f} ms)"


def _serve(pipe: Connection) -> None:
    """Put each message from the pipe into the slot, and say when it is there."""
    setup, put = _bridge()
    with Server(setup) as server:
        pipe.send(server.port)
        while message := pipe.recv():
            put(message)
            pipe.send(None)


def _echo(pipe: Connection) -> None:
    """Answer each request with the frames that came through the pipe before it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        pipe.send(listener.getsockname()[1])
        connection, _ = listener.accept()
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.sendall(json_frame({"type": "INIT"}))
    connection.recv(1024)
    while frames := pipe.recv():
        pipe.send(None)
        connection.recv(1024)
        connection.sendall(frames)


@contextmanager
def _peer(
    target: Callable[[Connection], None], features: Sequence[str]
) -> Iterator[Callable[[int, bytes], tuple[float, list[bytes]]]]:
    """Yield a function that hands a peer its data, and times one step against it."""
    pipe, far_end = _spawning.Pipe()
    process = _spawning.Process(target=target, args=(far_end,), daemon=True)
    process.start()

    def timed(number: int, data: bytes) -> tuple[float, list[bytes]]:
        pipe.send(data)
        pipe.recv()
        started = time.perf_counter()
        frames = client.step(number)
        return time.perf_counter() - started, frames

    with closing(Reader(pipe.recv(), features)) as client:
        yield timed
    pipe.send(None)
    process.join()


def _latency_row(count: int, features: Sequence[str]) -> list[str]:
    ours, echoes = [], []
    with _peer(_serve, features) as bridge, _peer(_echo, features) as echo:
        for number, snapshot in zip(range(WARM_UP + LATENCY_STEPS), traffic(count), strict=False):
            seconds, frames = bridge(number, write_poses(snapshot))
            ours.append(seconds)
            echoes.append(echo(number, b"".join(p for one in frames for p in framed(one)))[0])
    cells = [f"{count:,}", "`packed`" if features else "base"]
    for times in (sorted(ours[WARM_UP:]), sorted(echoes[WARM_UP:])):
        cells += [
            f"{times[math.ceil(share * len(times)) - 1] * 1e3:.2f} ms" for share in (0.5, 0.99)
        ]
    return cells


def _growth_row(count: int) -> list[str]:
    cells = [f"{count:,}"]
    for behaviours in ((), BEACONS):
        seconds, memory = _apart(_cost, count, behaviours)
        cells += [f"{seconds * 1e3:.1f} ms", f"{memory / 1e3:.1f} KB"]
    return cells


def main() -> None:
    head = ["vehicles", "step", "memory each", "step, beacons", "memory each, beacons"]
    print_table(head, map(_growth_row, (1000, 10_000, 100_000)))

    head = ["behaviours", "most vehicles at 10 Hz"]
    head += [f"memory at step {steps:,}" for steps in (LONG_RUN // 10, LONG_RUN // 2, LONG_RUN)]
    rows = (
        [
            name,
            _most_in_real_time(behaviours, guess),
            *(f"{memory / 1e6:.1f} MB" for memory in _apart(_long_run, behaviours)),
        ]
        for name, behaviours, guess in (("none", (), 200_000), ("beacons", BEACONS, 10_000))
    )
    print_table(head, rows)

    head = ["vehicles", "protocol", "median", "99th percentile", "echo, median", "echo, 99th"]
    cases = [(count, features) for count in (1000, 10_000) for features in ([], ["packed"])]
    print_table(head, (_latency_row(*case) for case in cases))


if __name__ == "__main__":
    main()
