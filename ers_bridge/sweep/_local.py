"""Does the runs on this machine. It listens on no port."""

from __future__ import annotations

import os
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from ._task import Ended, Task, attempt


def local_attempts(jobs: int | None, tasks: Sequence[Task]) -> Generator[Ended, None, None]:
    """Each run is a process, and a thread only waits for it."""
    pool, stop = ThreadPoolExecutor(jobs or _cores()), threading.Event()
    try:
        futures = {
            pool.submit(attempt, *task, stop.is_set): number for number, task in enumerate(tasks)
        }
        for future in as_completed(futures):
            folder, cause = future.result()
            yield futures[future], Path(folder), cause
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        stop.set()
        pool.shutdown()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
