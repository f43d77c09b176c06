"""Sets Python's garbage collector for a process that is ours."""

import gc
import sys


def tune_gc() -> None:
    """Let a step's events come and go without a collection.

    By default they outlive many, count as old, and so set off passes over all vehicles: a third of
    the time at 10,000. The older generations follow closely, to free the vehicles that have left.
    """
    _fit_threshold("stop", {})
    if _fit_threshold not in gc.callbacks:
        gc.callbacks.append(_fit_threshold)


def _fit_threshold(phase: str, _: object) -> None:
    # With a fixed threshold, both the number of passes and their length grow with the vehicles.
    if phase == "stop":
        gc.set_threshold(max(50_000, sys.getallocatedblocks() // 16), 1, 1)
