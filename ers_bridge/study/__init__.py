"""Runs a scenario or a sweep from Python."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ..results import Results, run_scenario
from ..scenario import Given, frames_as_files, load_scenario
from ..sweep import SweepResults, sweep

__all__ = ["Results", "SweepResults", "run", "sweep"]


def run(
    scenario: Given | Sequence[Given],
    output: str | os.PathLike[str] | None = None,
    *,
    changes: Mapping[str, Any] | None = None,
    force: bool = False,
) -> Results:
    """Do what `ers-bridge run` does. With no `output`, nothing is written.

    `scenario` is a scenario's path, its keys as a mapping, or sources: paths or pandas DataFrames.
    `changes` maps dotted keys to values, as --set does. A failure raises BridgeError.
    """
    with frames_as_files(scenario, changes, output) as (given, changed):
        return run_scenario(load_scenario(given, changed), output, force=force)
