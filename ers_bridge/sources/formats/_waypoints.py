"""Makes a timeline of nodes that go in straight lines from one waypoint to the next."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...core import Counters, Settings, SourceError
from ..poses import MAP, Row, vehicle_adjustments
from ..tables import Rejects
from ..timeline import Contents, Samples, Tracks, Trajectories

LONGEST_S = 2e9


class Waypoint(NamedTuple):
    time_ns: int
    place: tuple[float, float, float]
    speed: float | None = None  # towards the next one, if the file gives it


def read_waypoints(
    path: Path,
    nodes: Mapping[int, list[Waypoint]],
    rejects: Rejects,
    settings: Settings,
    title: str,
) -> Contents:
    """Each node's waypoints are in order of time. All nodes stay until the last has arrived."""
    if settings.columns or settings.origin or settings.run > 1:
        raise SourceError(f"{title} takes no --column, --origin or --run")
    counters, samples = Counters(str(path)), Samples()
    rejects.check(sum(map(len, nodes.values())), counters, settings)
    if not nodes:
        raise SourceError("it holds no node")
    end_ns = max(points[-1].time_ns for points in nodes.values())
    for node, points in sorted(nodes.items()):
        # Of two places at one time, the first is left a nanosecond earlier: a jump.
        times = [points[-1].time_ns]
        for point in points[-2::-1]:
            times.append(min(point.time_ns, times[-1] - 1))
        legs = [leg for leg in zip(times[::-1], points, strict=True) if leg[0] >= points[0].time_ns]
        if legs[-1][0] < end_ns:
            legs.append((end_ns, points[-1]))
        yaw = math.nan
        for (time_ns, point), (next_ns, to) in zip(legs, [*legs[1:], legs[-1]], strict=True):
            east, north = to.place[0] - point.place[0], to.place[1] - point.place[1]
            speed = 0.0
            if (east or north) and next_ns - time_ns > 1:
                yaw = math.atan2(north, east)
                speed = point.speed or math.hypot(east, north) / ((next_ns - time_ns) / 1e9)
            samples.add_rows(time_ns, [Row((*point.place, yaw, speed, 0.0), str(node))])
    tracks = Tracks(samples, counters, settings, waypoints=True)
    timeline = Trajectories(
        tracks, settings.frame or MAP, vehicle_adjustments(settings, tracks.ids)
    )
    return Contents([timeline], [("reading", title)])
