"""One sweep, from its plan to its tables."""

from __future__ import annotations

import logging
import os
import pickle
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ...core import BridgeError, log, require_package, writing
from ...radio import RadioSettings
from .._document import ScenarioError
from .._keys import FixedUnit
from .._prepared import Prepared
from .._roles import UserModules
from .._run import run_scenario
from .._scenario import Given, Scenario
from ._cluster import attempts, connected
from ._folder import Run, SweepFolder
from ._identity import digest, identity, located, release
from ._plan import Combination, Plan, describe, plan_sweep
from ._results import SweepResults, write_results
from ._shared import SharedInputs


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
    return run_sweep(plan_sweep(scenario, changes, baseline), output, jobs, scheduler, time_limit_s)


def check_sweep(plan: Plan) -> None:
    """Check every combination as before a sweep, and write nothing."""
    with tempfile.TemporaryDirectory() as work:
        _write_jobs(plan.combinations, SharedInputs(Path(work)), Path(work))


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
    for package in ("distributed", "scipy"):
        require_package("a sweep", package)
    with SweepFolder(Path(output).expanduser().resolve()) as folder:
        inputs = SharedInputs(folder.work)
        keys = {one: identity(*located(one.scenario), inputs) for one in plan.combinations}
        planned = [
            (Run(values, digest([keys[one], scenario.settings.seed])), one, scenario.settings.seed)
            for one, values, scenario in plan.runs()
        ]
        runs = [run for run, _, _ in planned]
        finished = folder.finished(runs, inputs)
        for run in runs:
            run.status = "ok" if run.folder in finished else run.status
        if missing := [one for one in planned if one[0].status != "ok"]:
            needed = list(dict.fromkeys(one for _, one, _ in missing))
            files = _write_jobs(needed, inputs, folder.work)
            with connected(jobs, scheduler, folder.work) as client:
                folder.begin(finished)
                log.info("%d of %d runs are to be done", len(missing), len(runs))
                tasks = [(files[one], seed, time_limit_s) for _, one, seed in missing]
                with closing(attempts(client, folder.work, tasks)) as ended:
                    _gather(ended, [run for run, _, _ in missing], len(runs), folder)
        else:
            folder.begin(finished)
        index = {
            "release": release(),
            "keys": plan.keys,
            "baseline": plan.baseline,
            "runs": [asdict(run) | {"folder": run.folder} for run in runs],
        }
        return write_results(folder, index)


def _gather(
    ended: Iterator[tuple[int, Path | None, str]], runs: list[Run], total: int, folder: SweepFolder
) -> None:
    with tqdm(initial=total - len(runs), total=total, unit="run", disable=None, smoothing=0) as bar:
        for number, attempt, cause in ended:
            run = runs[number]
            run.status, run.cause = "failed" if cause else "ok", cause
            if attempt:
                run.cause = cause.replace(str(attempt), run.folder)
                folder.take(run, attempt)
            if cause:
                log.error("the run with %s has failed: %s", describe(run.values), run.cause)
            bar.update()


def _write_jobs(
    combinations: Sequence[Combination], inputs: SharedInputs, work: Path
) -> dict[Combination, str]:
    """Check each combination, which reads its files, and return the file that a run starts from."""
    jobs = {}
    with _each_warning_once():
        for number, one in enumerate(combinations):
            try:
                scenario, files = located(one.scenario)
                with UserModules(scenario.keys.python_path) as modules:
                    Prepared(scenario, modules, inputs=inputs)
                    inputs.copy_modules(modules.folders, [*files, *modules.files()])
                _try_our_behaviours(scenario)
            except BridgeError as error:
                raise ScenarioError(f"with {describe(one.values)}: {error}") from None
            jobs[one] = str(path := work / f"job{number}")
            with writing("file", path):
                path.write_bytes(pickle.dumps((scenario, inputs, os.getcwd())))
    return jobs


def _try_our_behaviours(scenario: Scenario) -> None:
    """Let their constructors check their keywords. A user's code runs only in a run."""
    ours = {
        name: {"use": one["use"], "with": one.get("with", {})}
        for name, one in scenario.behaviours.items()
        if one["use"].startswith("ers_bridge.")
    }
    keys = replace(
        scenario.keys, duration_s=1e-9, record=False, event_log=False, pcap=False, pcap_heard_by=[]
    )
    trial = replace(scenario, keys=keys, sources=[], fixed=[FixedUnit("a")], behaviours=ours)
    log.addFilter(quiet := lambda record: False)
    try:
        run_scenario(replace(trial, radio=RadioSettings(model="ideal")), None)
    except BridgeError as error:
        raise ScenarioError(str(error).splitlines()[-1].partition(": ")[2] or str(error)) from None
    finally:
        log.removeFilter(quiet)


@contextmanager
def _each_warning_once() -> Iterator[None]:
    seen: set[str] = set()

    class Once(logging.Filter):
        def filter(self, record: logging.LogRecord) -> bool:
            is_new = record.getMessage() not in seen
            seen.add(record.getMessage())
            return is_new

    log.addFilter(once := Once())
    try:
        yield
    finally:
        log.removeFilter(once)
