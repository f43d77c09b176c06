"""What a worker does: it starts each run as a process, so that a crash costs only that run."""

from __future__ import annotations

import faulthandler
import json
import logging
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
import traceback
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..core import BridgeError, bound_to_parent, tune_gc
from ..results import run_scenario
from ._identity import Receipt, release
from ._shared import SharedInputs

Task = tuple[str, int, float | None]  # the file that it starts from, the seed and the time limit
Ended = tuple[int, Path | None, str]  # the task's number, its folder and any cause of failure

_CHILD = (
    f"import json, sys; sys.path[:] = json.loads(sys.argv[1]); from {__name__} import child;"
    " child(*sys.argv[2:])"
)
# The runs are the parallel work, so a library's own threads would only compete with them.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
_POLL_S = 0.05


def worker_problem(work: str, wanted: str) -> str:
    """Return why this worker cannot take part, or nothing."""
    if release() != wanted:
        return f"it has ers_bridge {release()}, and the sweep {wanted}"
    try:
        tempfile.TemporaryFile(dir=work).close()
    except OSError as error:
        return f"it cannot write to {Path(work).parents[1]}, which all must share: {error.strerror}"
    return ""


def dask_stop() -> Callable[[], bool]:
    """Return a test of whether this task should stop, since Dask lets a cancelled one run on."""
    from distributed import Status, get_worker

    worker = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    return lambda: task.state == "cancelled" or worker.status in (Status.closing, Status.closed)


def attempt(
    job: str, seed: int, limit_s: float | None, is_stopped: Callable[[], bool]
) -> tuple[str, str]:
    """Run in a new folder, so that it is safe to repeat. Return that, and any cause of failure."""
    folder = Path(job).with_name(uuid.uuid4().hex)
    command = [sys.executable, "-c", _CHILD, json.dumps(sys.path), job, str(seed), str(folder)]
    try:
        folder.mkdir()
        with (folder / "log.txt").open("wb") as log:
            process = subprocess.Popen(
                bound_to_parent(command),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=_ONE_THREAD | dict(os.environ),
                start_new_session=True,  # Ctrl-C is the sweep's to handle
            )
    except OSError as error:
        return str(folder), f"it could not be started: {error}"
    try:
        return str(folder), _wait_for(process, folder, limit_s, is_stopped)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _wait_for(
    process: subprocess.Popen[bytes],
    folder: Path,
    limit_s: float | None,
    is_stopped: Callable[[], bool],
) -> str:
    started = time.monotonic()
    while (status := process.poll()) is None:
        if limit_s and time.monotonic() - started > limit_s:
            return f"it passed the time limit of {limit_s:g} s"
        if is_stopped():
            return "it was stopped"
        time.sleep(_POLL_S)
    if status < 0:
        return f"it crashed with signal {-status} ({signal.strsignal(-status)})"
    if status == 0 and (folder / "summary.json").exists():
        return ""
    with suppress(OSError), (folder / "log.txt").open("rb") as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - 20_000))
        _, mark, text = log.read().decode(errors="replace").rpartition("\nError: ")
        if mark and (lines := text.strip().splitlines()):
            return " ".join(dict.fromkeys((lines[0], lines[-1])))[:1000]
    return f"it ended with status {status}, and no results; is the disk full?"


def child(job: str, seed: str, folder: str) -> None:
    faulthandler.enable()
    logging.basicConfig(format="%(levelname)s: %(message)s")
    tune_gc()
    try:
        content, shared, directory = pickle.loads(Path(job).read_bytes())
        inputs = SharedInputs(shared)
        with suppress(OSError):
            os.chdir(directory)
        with inputs.watching():  # a class from a notebook may import the user's modules
            scenario = pickle.loads(content)
        settings = replace(scenario.settings, seed=int(seed))
        run_scenario(replace(scenario, settings=settings), folder, inputs=inputs)
        start = directory if inputs.has_relative_path else ""
        Receipt("", inputs.states(), sorted(inputs.written), start).write(Path(folder))
    except Exception as error:
        is_ours = isinstance(error, (BridgeError, OSError))
        sys.stdout.flush()
        sys.exit(f"\nError: {error if is_ours else traceback.format_exc()}")
