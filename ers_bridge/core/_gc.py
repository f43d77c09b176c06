"""Sets Python's garbage collector for a process that is ours."""

import gc
import sys


def tune_gc() -> None:
    """Make garbage collection rare enough that a step's short-lived events do not trigger it.

    By default they outlive many, count as old, and so set off passes over all vehicles: a third of
    the time at 10,000. The older generations follow closely, to free the vehicles that have left.
    """
    _fit_threshold("stop", {})
    if _fit_threshold not in gc.callbacks:
        gc.callbacks.append(_fit_threshold)


def _fit_threshold(phase: str, _: object) -> None:
    # Python's default threshold would collect more often, and for longer, as the fleet grows.
    if phase == "stop":
        gc.set_threshold(max(50_000, sys.getallocatedblocks() // 16), 1, 1)
