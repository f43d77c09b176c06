"""A rectangle, as [XMIN, YMIN, XMAX, YMAX]."""

from collections.abc import Sequence

from ._arrays import Table
from ._snapshot import Floats

BOX = {"type": "array", "items": {"type": "number"}, "minItems": 4, "maxItems": 4}


def is_inside(box: Sequence[float], x: Floats, y: Floats) -> Table:
    inside: Table = (x >= box[0]) & (y >= box[1]) & (x <= box[2]) & (y <= box[3])
    return inside
