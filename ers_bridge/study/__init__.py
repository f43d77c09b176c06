"""Runs a scenario or a sweep from Python."""

from ..results import Results, run
from ..sweep import SweepResults, sweep

__all__ = ["Results", "SweepResults", "run", "sweep"]
