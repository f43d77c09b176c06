"""ns-2 mobility traces, as setdest, BonnMotion and SUMO's traceExporter write them."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...core import Settings
from ..tables import Rejects, nanoseconds
from ..timeline import Contents
from ._format import Format, numbered_lines
from ._waypoints import LONGEST_S, Waypoint, read_waypoints

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?"
_COMMAND = re.compile(
    rf'(?:\$ns_?\s+at\s+(?P<at>{_NUMBER})\s+"\s*)?\\?\$node_\((?P<node>\d{{1,9}})\)\s+'
    rf"(?:set\s+(?P<axis>[XYZ])_\s+(?P<value>{_NUMBER})|setdest(?P<aim>(?:\s+{_NUMBER}){{3}}))"
    r'(?(at)\s*")\s*;?\s*(#.*)?'
)
# A command is its time, or -1 before the start; and an axis with its value, or an aim and a speed.
Command = tuple[int, str, list[float]]


def _read(path: Path, settings: Settings) -> Contents:
    commands: dict[int, list[Command]] = defaultdict(list)
    lines: dict[int, int] = {}
    rejects = Rejects()
    for line, text in numbered_lines(path):
        if (match := _COMMAND.fullmatch(text)) and 0 <= float(match["at"] or 0) < LONGEST_S:
            numbers = list(map(float, (match["aim"] or match["value"]).split()))
            at_ns = nanoseconds(match["at"]) if match["at"] else -1
            commands[int(match["node"])].append((at_ns, match["axis"] or "", numbers))
            lines.setdefault(int(match["node"]), line)
        elif "$god_" not in text and "random-motion" not in text:
            rejects.add(line, "it is no `set X_` or `setdest` with its numbers")
    nodes = {}
    for node, own in commands.items():
        if points := _waypoints(sorted(own, key=lambda command: command[0])):
            nodes[node] = points
        else:
            rejects.add(lines[node], f"node {node} never gets an X_ and a Y_", len(own))
    return read_waypoints(path, nodes, rejects, settings, "an ns-2 mobility trace")


def _waypoints(commands: list[Command]) -> list[Waypoint]:
    """Return a node's waypoints from its first place on. Each command ends the current leg."""
    points: list[Waypoint] = []
    x, y, z = math.nan, math.nan, 0.0
    for at_ns, axis, numbers in commands:
        at_ns = max(0, at_ns)
        if points:
            x, y, z = _stop(points, at_ns)
        if axis:
            x, y, z = ({"X": x, "Y": y, "Z": z} | {axis: numbers[0]}).values()
        if math.isnan(x + y):
            continue
        if points and points[-1].time_ns == at_ns:
            is_placed_now = len(points) == 1 or points[-2].time_ns == at_ns
            if is_placed_now or points[-1].place == (x, y, z):
                points.pop()
        speed = 0.0 if axis else numbers[2]
        points.append(Waypoint(at_ns, (x, y, z), speed))
        if speed > 0 and (way := math.dist((x, y), numbers[:2])):
            share = min(1.0, LONGEST_S * speed / way)
            aim = numbers[:2] if share == 1 else _along((x, y), numbers[:2], share)
            arrival_ns = at_ns + max(2, round(share * way / speed * 1e9))
            points.append(Waypoint(arrival_ns, (aim[0], aim[1], z)))
    return points


def _stop(points: list[Waypoint], at_ns: int) -> tuple[float, float, float]:
    """End the waypoints at this time, and return the place."""
    place = points[-1].place
    if points[-1].time_ns > at_ns:
        end, start = points.pop(), points[-1]
        share = (at_ns - start.time_ns) / (end.time_ns - start.time_ns)
        x, y, z = _along(start.place, end.place, share)
        place = x, y, z
    if points[-1].time_ns < at_ns:
        points.append(Waypoint(at_ns, place))
    return place


def _along(start: Sequence[float], end: Sequence[float], share: float) -> list[float]:
    return [a + (b - a) * share for a, b in zip(start, end, strict=True)]


FORMAT = Format(
    "ns2", lambda path, head: bool(re.search(r"^\s*\$(node_\(|ns_? +at )", head, re.M)), _read
)
