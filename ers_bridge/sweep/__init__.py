"""Runs every combination of a scenario's swept keys, and compares the results."""

from ._plan import Plan as Plan, plan_sweep as plan_sweep
from ._results import SweepResults as SweepResults, plot_results as plot_results
from ._sweep import check_sweep as check_sweep, run_sweep as run_sweep, sweep as sweep
