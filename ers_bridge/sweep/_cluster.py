"""Hands the runs to the workers of a Dask scheduler."""

from __future__ import annotations

import asyncio
import logging
import time
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ..core import BridgeError, log
from . import _task
from ._identity import release
from ._task import Ended, Task

_SECONDS_WITH_NO_WORKER = 60


def cluster_attempts(
    scheduler: str, work: Path, tasks: Sequence[Task]
) -> Generator[Ended, None, None]:
    from distributed import KilledWorker, as_completed

    with _connected(scheduler, work) as client:
        call, name = _on_worker(), uuid.uuid4().hex
        futures = {
            client.submit(
                call, str(work), release(), *task, key=f"run-{name}-{number}", priority=-number
            ): number
            for number, task in enumerate(tasks)
        }
        ended = as_completed(futures, loop=client.loop)
        try:
            while futures:
                future = _next_to_end(client, ended)
                try:
                    problem, found = future.result()
                except KilledWorker:
                    yield futures.pop(future), None, "each worker that took it was lost"
                    continue
                _refuse("that has joined since the start", problem)
                yield futures.pop(future), Path(found[0]), found[1]
        except (CancelledError, OSError) as error:
            raise BridgeError(
                "cluster", f"the scheduler is lost ({error}); the same command goes on"
            ) from None
        finally:
            if futures and client.status == "running":
                client.cancel(list(futures))


@contextmanager
def _connected(scheduler: str, work: Path) -> Iterator[Any]:
    """Yield a client whose workers have been checked."""
    from distributed import Client

    with ExitStack() as stack:
        chatter = logging.getLogger("distributed")
        stack.callback(chatter.setLevel, chatter.level)
        chatter.setLevel(logging.CRITICAL)
        try:
            client = stack.enter_context(Client(scheduler, set_as_default=False))
        except (OSError, ValueError, TypeError, asyncio.TimeoutError) as error:
            raise BridgeError(
                "cluster", f"cannot join the scheduler {scheduler}: {error}"
            ) from None
        if not client.nthreads():  # a batch system may take hours to start the first
            log.warning("waiting for a worker to join %s", scheduler)
            client.wait_for_workers(1)
        for worker, (problem, _) in client.run(_on_worker(), str(work), release()).items():
            _refuse(worker, problem)
        yield client


def _next_to_end(client: Any, ended: Any) -> Any:
    """Return the next future to end. Unlike Dask, give up when no worker is left."""
    give_up_at = None
    while not ended.has_ready():
        if client.status != "running" or client.nthreads():
            give_up_at = None  # if the scheduler is lost, Dask cancels the tasks
        elif give_up_at is None:
            log.warning("no worker is left; waiting %g s for one to join", _SECONDS_WITH_NO_WORKER)
            give_up_at = time.monotonic() + _SECONDS_WITH_NO_WORKER
        elif time.monotonic() > give_up_at:
            raise BridgeError("cluster", "no worker is left; with one, the same command goes on")
        time.sleep(0.2)
    return next(ended)


def _on_worker() -> Callable[..., tuple[str, Any]]:
    """Return what a worker calls. As a local function, it can be unpickled without ers_bridge."""
    module = _task.__name__

    def call(work: str, wanted: str, *task: Any) -> tuple[str, Any]:
        try:
            ours = __import__(module, fromlist=["worker_problem"])
        except ImportError as error:
            return f"it lacks ers_bridge {wanted} ({error})", None
        problem = ours.worker_problem(work, wanted)
        return problem, ours.attempt(*task, ours.dask_stop()) if task and not problem else None

    return call


def _refuse(worker: str, problem: str) -> None:
    if problem:
        raise BridgeError("cluster", f"the worker {worker} cannot take part: {problem}")
