"""Hands the runs to Dask."""

from __future__ import annotations

import asyncio
import logging
import os
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ...core import BridgeError, log
from . import _task
from ._identity import release

_LOOPBACK = "127.0.0.1"


@contextmanager
def connected(jobs: int | None, scheduler: str | None, work: Path) -> Iterator[Any]:
    """Yield a client whose workers have been checked."""
    from distributed import Client, LocalCluster

    with ExitStack() as stack:
        chatter = logging.getLogger("distributed")
        stack.callback(chatter.setLevel, chatter.level)
        chatter.setLevel(logging.CRITICAL)
        # Each run is a process already, so the local worker can be threads of this one.
        cluster = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=1,
                threads_per_worker=jobs or _cores(),
                processes=False,
                protocol="tcp://",
                host=_LOOPBACK,
                dashboard_address=f"{_LOOPBACK}:0",  # with None, it would listen on all addresses
                worker_dashboard_address=f"{_LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                memory_limit=0,
            )
        )
        try:
            client = stack.enter_context(Client(cluster, set_as_default=False))
        except (OSError, ValueError, TypeError, asyncio.TimeoutError) as error:
            raise BridgeError("cluster", f"cannot join the scheduler {cluster}: {error}") from None
        if not client.nthreads():
            log.info("waiting for a worker to join %s", scheduler)
            client.wait_for_workers(1)
        for worker, (problem, _) in client.run(_on_worker(), str(work), release()).items():
            _refuse(worker, problem)
        yield client


def attempts(
    client: Any, work: Path, tasks: Sequence[tuple[str, int, float | None]]
) -> Generator[tuple[int, Path | None, str], None, None]:
    """Yield each task's number as it ends, with its folder and any cause of failure."""
    from distributed import KilledWorker, as_completed

    call, name = _on_worker(), uuid.uuid4().hex
    futures = {
        client.submit(
            call, str(work), release(), *task, key=f"run-{name}-{number}", priority=-number
        ): number
        for number, task in enumerate(tasks)
    }
    try:
        for future in as_completed(futures, loop=client.loop):
            try:
                problem, found = future.result()
            except KilledWorker:
                yield futures.pop(future), None, "each worker that took it was lost"
                continue
            except (CancelledError, OSError) as error:
                raise BridgeError(
                    "cluster", f"the scheduler is lost ({error}); the same command goes on"
                ) from None
            _refuse("that has joined since the start", problem)
            yield futures.pop(future), Path(found[0]), found[1]
    finally:
        if futures and client.status == "running":
            client.cancel(list(futures))


def _on_worker() -> Callable[..., tuple[str, Any]]:
    """A local function travels by value, so neither scheduler nor worker needs us to unpack it."""
    module = _task.__name__

    def call(work: str, wanted: str, *task: Any) -> tuple[str, Any]:
        try:
            ours = __import__(module, fromlist=["unfit"])
        except ImportError as error:
            return f"it lacks ers_bridge {wanted} ({error})", None
        problem = ours.unfit(work, wanted)
        return problem, ours.attempt(*task) if task and not problem else None

    return call


def _refuse(worker: str, problem: str) -> None:
    if problem:
        raise BridgeError("cluster", f"the worker {worker} cannot take part: {problem}")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
