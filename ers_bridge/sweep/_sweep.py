"""One sweep, from its plan to its tables."""

from __future__ import annotations

import logging
import os
import pickle
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from ..core import BridgeError, log, require_package, writing
from ..results import named_files
from ..scenario import (
    Given,
    LoadedScenario,
    ScenarioError,
    UserModules,
    check_keywords,
    digest,
    frames_as_files,
)
from ._cluster import cluster_attempts
from ._folder import Run, SweepFolder
from ._identity import Receipt, States, identity, portable, release
from ._local import local_attempts
from ._pickles import PickledScenario
from ._plan import Combination, Plan, describe, plan_sweep
from ._results import SweepResults, write_results
from ._shared import Shared, SharedInputs
from ._task import Ended


class _Job(NamedTuple):
    """What the runs of one combination have in common."""

    file: str  # a run starts from it
    identity: str
    expected: Mapping[str, str]


def sweep(
    scenario: Given | Sequence[Given],
    output: str | os.PathLike[str],
    *,
    changes: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    time_limit_s: float | None = None,
    baseline: Mapping[str, Any] | None = None,
) -> SweepResults:
    """Do what `ers-bridge sweep` does. A run that fails raises nothing: see `failed`."""
    with frames_as_files(scenario, changes, output) as (given, changed):
        plan = plan_sweep(given, changed, baseline)
        return run_sweep(plan, output, jobs, scheduler, time_limit_s)


def check_sweep(plan: Plan) -> None:
    """Check every combination as before a sweep, and write nothing."""
    _check_behaviours(plan.combinations)
    with tempfile.TemporaryDirectory() as work:
        _write_jobs(plan.combinations, Path(work), States())


def run_sweep(
    plan: Plan,
    output: str | os.PathLike[str],
    jobs: int | None,
    scheduler: str | None,
    time_limit_s: float | None,
) -> SweepResults:
    if jobs is not None and (scheduler or jobs < 1):
        raise BridgeError(
            "parameter", "jobs must be 1 or more, and is not for a scheduler's workers"
        )
    for package in ("scipy", "distributed") if scheduler else ("scipy",):
        require_package("a sweep", package)
    _check_behaviours(plan.combinations)
    folder, states = SweepFolder(Path(output).expanduser().resolve()), States()
    with folder.opened():
        if not scheduler:
            folder.work.chmod(0o700)  # the runs start from its files
        job_of, runs, tasks = _write_jobs(plan.combinations, folder.work, states), [], []
        for combination, values, scenario in plan.runs():
            job, seed = job_of[combination], scenario.settings.seed
            runs.append(Run(values, digest([job.identity, seed]), job.expected))
            tasks.append((job.file, seed, time_limit_s))
        folder.find_finished(runs, states)
        tasks = [task for task, run in zip(tasks, runs, strict=True) if run.status != "ok"]
        if tasks:
            log.info("%d of %d runs are to be done", len(tasks), len(runs))
            if scheduler:
                ended = cluster_attempts(scheduler, folder.work, tasks)
            else:
                ended = local_attempts(jobs, tasks)
            with closing(ended):
                _gather(ended, [run for run in runs if run.status != "ok"], len(runs), folder)
            _fail_outdated(runs)
        folder.settle(runs)
        index = {
            "release": release(),
            "keys": plan.keys,
            "baseline": plan.baseline,
            "runs": [run.entry() for run in runs],
        }
        return write_results(folder, index)


def _gather(ended: Iterator[Ended], runs: list[Run], total: int, folder: SweepFolder) -> None:
    with tqdm(initial=total - len(runs), total=total, unit="run", disable=None, smoothing=0) as bar:
        for number, attempt, cause in ended:
            run = runs[number]
            if attempt:
                folder.take(run, attempt, has_failed=bool(cause))
            if cause:
                run.fail(cause.replace(str(attempt), f"runs/{run.name}") if run.place else cause)
            else:
                run.status = "ok"
            bar.update()


def _fail_outdated(runs: Sequence[Run]) -> None:
    """If a file has changed between the runs that read it, fail those with its old content."""
    receipts = [(run, Receipt.read(run.place)) for run in runs if run.place]
    written = {name for _, receipt in receipts for name in receipt.written}
    written |= set(map(os.path.dirname, written))  # the runs themselves have changed these
    seen: dict[str, set[str]] = {}
    for _, receipt in receipts:
        for name in receipt.states.keys() - written:
            seen.setdefault(name, set()).add(receipt.states[name])
    current = States()
    for run, receipt in receipts:
        for name, state in receipt.states.items():
            if len(seen.get(name, ())) > 1 and state != current[name]:
                run.fail(f"{name} has changed during the sweep")
                break


def _check_behaviours(combinations: Sequence[Combination]) -> None:
    scenarios = {
        digest([combination.scenario.behaviours, combination.scenario.its]): combination
        for combination in combinations
    }
    for combination in scenarios.values():
        with _naming(combination), UserModules(combination.scenario.keys.python_path) as modules:
            check_keywords(combination.scenario, modules)


def _write_jobs(
    combinations: Sequence[Combination], work: Path, states: States
) -> dict[Combination, _Job]:
    """Check each combination, which reads its files, and write what its runs start from."""
    shared, jobs = Shared(work), {}
    with _each_warning_once():
        for number, combination in enumerate(combinations):
            inputs = SharedInputs(shared, states)
            with _naming(combination):
                scenario, files = portable(combination.scenario)
                pickled = PickledScenario(scenario)
                inputs.name(pickled.files)
                with UserModules(scenario.keys.python_path) as modules:
                    loaded = LoadedScenario(scenario, modules, inputs=inputs)
                    inputs.name(named_files(loaded.scenario, modules.files()))
                    shared.copy_modules(modules.folders, [*files, *modules.files()])
            with writing("file", path := work / f"job{number}"):
                path.write_bytes(pickle.dumps((pickled.content, shared, os.getcwd())))
            key = identity(scenario, files, states) + pickled.code
            jobs[combination] = _Job(str(path), key, inputs.states())
    return jobs


@contextmanager
def _naming(combination: Combination) -> Iterator[None]:
    try:
        yield
    except BridgeError as error:
        raise ScenarioError(f"with {describe(combination.values)}: {error}") from None


@contextmanager
def _each_warning_once() -> Iterator[None]:
    seen: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        was_seen = record.getMessage() in seen
        seen.add(record.getMessage())
        return not was_seen

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)
