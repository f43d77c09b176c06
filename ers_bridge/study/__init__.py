"""Runs a scenario on a radio, and measures it."""

from ._conformance import conformance as conformance
from ._document import parse_yaml as parse_yaml
from ._live import LiveSources as LiveSources
from ._recorded import report_recording as report_recording
from ._results import Results
from ._run import run, run_scenario as run_scenario
from ._scenario import load_scenario as load_scenario
from ._sweeps import (
    SweepResults,
    check_sweep as check_sweep,
    plan_sweep as plan_sweep,
    plot_results as plot_results,
    run_sweep as run_sweep,
    sweep,
)
from ._verify import verify_source as verify_source

__all__ = ["Results", "SweepResults", "run", "sweep"]
