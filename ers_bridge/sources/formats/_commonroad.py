"""CommonRoad's XML scenarios: each dynamic obstacle is a vehicle."""

import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

from ...core import SourceError
from ..tables import Record, open_text
from ._format import Format, from_rows


def _rows(path: Path) -> Iterator[Record]:
    try:
        with open_text(path) as file:
            root = ElementTree.parse(file).getroot()
        step_s = Decimal(root.attrib["timeStepSize"])
    except ElementTree.ParseError as error:
        raise SourceError(f"it is not well-formed XML: {error}") from None
    except (KeyError, ArithmeticError):
        raise SourceError("its timeStepSize is missing, or is no number") from None
    # The second form is that of the version 2018b.
    for obstacle in root.findall("dynamicObstacle") + root.findall("obstacle[role='dynamic']"):
        own = {side: obstacle.findtext(f"shape/rectangle/{side}") for side in ("length", "width")}
        own |= {"id": obstacle.get("id"), "type": obstacle.findtext("type")}
        for state in obstacle.findall("initialState") + obstacle.findall("trajectory/state"):
            if not re.fullmatch(r"\s*\d+(\.\d*)?\s*", step := state.findtext("time/exact", "")):
                yield own | {"problem": f"a state of {own['id']!r} has no exact time"}
                continue
            yield own | {
                "time_s": Decimal(step) * step_s,
                "x": state.findtext("position/point/x"),
                "y": state.findtext("position/point/y"),
                "yaw_rad": state.findtext("orientation/exact"),
                "speed": state.findtext("velocity/exact"),
            }


FORMAT = Format(
    "commonroad",
    lambda path, head: head.lstrip().startswith("<") and "<commonRoad" in head,
    from_rows("a CommonRoad scenario", _rows),
)
