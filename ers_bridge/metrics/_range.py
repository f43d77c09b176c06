"""The distance at which delivery first falls below a level."""

from __future__ import annotations

import numpy as np

from ..core import Columns, rounded

_ENOUGH_PAIRS = 100


def range_m(delivery: Columns, level: float) -> float | None:
    """Take the first stretch of bins below the level that is not thin beside the bins around it."""
    pairs, ratios = delivery["pairs"], delivery["pdr"]
    changes = np.flatnonzero(np.diff(ratios < level, prepend=False, append=False))
    for first, end in changes.reshape(-1, 2).tolist():
        if pairs[first:end].sum() < min(_ENOUGH_PAIRS, pairs[: end + 1].max() / 2):
            continue
        if not first or delivery["to_m"][first - 1] < delivery["from_m"][first]:
            return float(delivery["from_m"][first])  # nothing is known of what lies just before
        both = [first, first - 1]
        centres = (delivery["from_m"][both] + delivery["to_m"][both]) / 2
        return rounded(float(np.interp(level, ratios[both], centres)))
    return None
