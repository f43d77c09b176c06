"""BonnMotion's own format: a line for each node, with the time and place of each waypoint."""

from pathlib import Path

from ...core import Settings
from ..tables import Rejects, nanoseconds, open_text
from ..timeline import Contents
from ._format import Format, first_numbers, numbered_lines, suffix_of
from ._waypoints import LONGEST_S, Waypoint, read_waypoints


def _read(path: Path, settings: Settings) -> Contents:
    lines = [(line, first_numbers(text)) for line, text in numbered_lines(path)]
    with open_text(path) as file:
        is_marked = file.readline().startswith("#3D")
    flat, spatial = (sum(_is_node(numbers, width) for _, numbers in lines) for width in (3, 4))
    width = 4 if is_marked or spatial > flat else 3
    nodes, rejects = {}, Rejects()
    for node, (line, numbers) in enumerate(lines):
        if not _is_node(numbers, width):
            rejects.add(line, f"it is not groups of {width} numbers, with times that never fall")
            continue
        groups = [(*numbers[at : at + width], 0.0) for at in range(0, len(numbers), width)]
        points = [Waypoint(nanoseconds(repr(t)), (x, y, z)) for t, x, y, z, *_ in groups]
        nodes[node] = [Waypoint(0, points[0].place), *points] if points[0].time_ns > 0 else points
    return read_waypoints(path, nodes, rejects, settings, "a BonnMotion scenario")


def _is_node(numbers: list[float], width: int) -> bool:
    times = numbers[::width]
    is_whole = bool(numbers) and not len(numbers) % width
    return is_whole and times == sorted(times) and all(abs(n) < LONGEST_S for n in numbers)


FORMAT = Format("bonnmotion", lambda path, head: suffix_of(path) == ".movements", _read)
