"""Runs one scenario, and writes its tables and its report."""

from ._figure_files import remove_figures as remove_figures, write_figures as write_figures
from ._manifest import (
    EARLIER as EARLIER,
    Manifest as Manifest,
    free_name as free_name,
    locked as locked,
    read_json as read_json,
)
from ._named_files import named_files as named_files
from ._older import older_sweep as older_sweep
from ._recorded import report_recording as report_recording
from ._results import Results as Results
from ._run import SUMMARY_VERSION as SUMMARY_VERSION, run_scenario as run_scenario
