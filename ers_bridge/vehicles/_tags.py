"""The tags of what a behaviour records."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

from ._vehicle import Tags

_MOST_CHARACTERS = 10_000


def plain_tags(tags: Mapping[str, Any]) -> Tags:
    """Return values that a CSV file and a recording can hold. True is 1, and NaN is None."""
    plain: Tags = {}
    for name, value in tags.items():
        if name in ("time_s", "vehicle"):
            raise ValueError(
                f"metrics.csv has the column {name} already; give the tag another name"
            )
        if isinstance(value, str):
            if len(value) > _MOST_CHARACTERS:
                raise ValueError(f"the tag {name} has more than {_MOST_CHARACTERS:,} characters")
            plain[name] = value.encode(errors="replace").decode()
        elif value is None:
            plain[name] = None
        elif isinstance(value, numbers.Integral):
            plain[name] = int(value)
        elif hasattr(value, "__float__"):
            plain[name] = float(value) if math.isfinite(value) else None
        else:
            raise TypeError(f"the tag {name} takes a text or a number, not {value!r:.80}")
    return plain
