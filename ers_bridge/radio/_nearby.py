"""Finds who is near whom, with work that grows with the neighbours and not with the whole fleet."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..core import Floats, Rows

_PAIRS_AT_ONCE = 30_000  # few enough to stay in the processor's cache


def distances(here: Floats, there: Floats) -> Floats:
    """Between two arrays of x, y and z along their first axis, which are broadcast together."""
    with np.errstate(over="ignore", invalid="ignore"):
        total = here[0] - there[0]
        total *= total
        for axis in (1, 2):
            part = here[axis] - there[axis]
            part *= part
            total += part
        result: Floats = np.sqrt(total, out=total)
    return result


def nearby(here: Floats, there: Floats, reach: float) -> Iterator[tuple[Rows, Rows, Floats]]:
    """Yield blocks: some of `here`, all of `there` that may be in their reach, and the distances.

    Each of `here` is in one block. A block that is too large is cut in two across its longer side.
    """
    waiting = [(np.arange(here.shape[1]), np.arange(there.shape[1]))] if here.size else []
    while waiting:
        some, others = waiting.pop()
        places, near = here.take(some, axis=1), there.take(others, axis=1)
        if len(some) * len(others) > _PAIRS_AT_ONCE:
            low, high = places[:2].min(axis=1, keepdims=True), places[:2].max(axis=1, keepdims=True)
            margin = reach * 1.001  # so that rounding loses none at the very edge
            inside = ((near[:2] >= low - margin) & (near[:2] <= high + margin)).all(axis=0)
            others, near = others[inside], near.compress(inside, axis=1)
            if len(some) * len(others) > _PAIRS_AT_ONCE and len(some) > 1:
                order = some[places[int((high / 2 - low / 2).argmax())].argsort()]
                waiting += [(order[: len(some) // 2], others), (order[len(some) // 2 :], others)]
                continue
        yield some, others, distances(places[:, :, None], near[:, None, :])
