"""Shows the vehicles and the recent radio links in RViz."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Point
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ...core import Snapshot, SourceError
from ...engine import Observer, Step
from ...radio import Reception, Transmission
from ...sources.live import View
from .._conventions import MARKERS

# With more vehicles, making a marker for each would delay the node's other work.
_MOST_WITH_OWN_MARKER = 200
_MOST_LINKS = 2000
_LINK_SECONDS = 1.0
_DEFAULT_SIZE = (4.5, 1.8, 1.5)
_BLUE = ColorRGBA(r=0.2, g=0.5, b=0.9, a=1.0)
_GREEN = ColorRGBA(r=0.2, g=0.8, b=0.3, a=0.7)
_WHITE = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)


class Markers(Observer):
    """Publishes the markers of all sessions, while someone subscribes.

    With no view it shows the last step, as in lockstep, where the slots may be ahead of it.
    """

    def __init__(self, node: Node, view: View | None) -> None:
        self._stepped: Snapshot | None = None
        self._view = view
        self._publisher = node.create_publisher(MarkerArray, MARKERS, 1)
        self._watched = False
        self._links: deque[tuple[float, str, str]] = deque(maxlen=_MOST_LINKS)

    def on_step(self, step: Step) -> None:
        self._stepped = step.snapshot

    def on_packets(self, sent: Sequence[Transmission], heard: Sequence[Reception]) -> None:
        if self._watched:
            now = time.monotonic()
            self._links.extend([(now, link.sender, link.receiver) for link in heard])

    def refresh(self) -> None:
        self._watched = self._publisher.get_subscription_count() > 0
        if not self._watched:
            return
        try:
            snapshot = self._view.read(None) if self._view else self._stepped
        except SourceError:
            return  # each session reports it
        if snapshot is None:
            return
        snapshot = snapshot.take(np.flatnonzero(np.isfinite(snapshot.poses).all(axis=1)))
        points = {
            name.decode(): Point(x=x, y=y, z=z)
            for name, (x, y, z) in zip(
                snapshot.ids.tolist(), snapshot.poses[:, :3].tolist(), strict=True
            )
        }
        recent = time.monotonic() - _LINK_SECONDS
        pairs = {
            (sender, receiver)
            for when, sender, receiver in list(self._links)
            if when >= recent and sender in points and receiver in points
        }
        markers = [Marker(action=Marker.DELETEALL), *_vehicles(snapshot, points)]
        if pairs:
            ends = [points[name] for pair in sorted(pairs) for name in pair]
            markers.append(_marker("links", 0, Marker.LINE_LIST, _GREEN, (0.3, 0, 0), points=ends))
        for marker in markers:
            marker.header.frame_id = snapshot.frame_id or "map"
        self._publisher.publish(MarkerArray(markers=markers))


def _vehicles(snapshot: Snapshot, points: dict[str, Point]) -> list[Marker]:
    if len(snapshot) > _MOST_WITH_OWN_MARKER:
        everyone = list(points.values())
        return [_marker("vehicles", 0, Marker.CUBE_LIST, _BLUE, (3, 3, 1.5), points=everyone)]
    markers = []
    sizes = np.where(snapshot.sizes > 0, snapshot.sizes, _DEFAULT_SIZE).tolist()
    for row, (name, point) in enumerate(points.items()):
        body = _marker("vehicles", row, Marker.CUBE, _BLUE, sizes[row])
        yaw = float(snapshot.poses[row, 3])
        body.pose.position = point
        body.pose.orientation.z, body.pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        label = _marker("ids", row, Marker.TEXT_VIEW_FACING, _WHITE, (0, 0, 2.5), text=name)
        label.pose.position = Point(x=point.x, y=point.y, z=point.z + sizes[row][2] + 1.5)
        markers += [body, label]
    return markers


def _marker(
    namespace: str, number: int, kind: int, colour: ColorRGBA, scale: Any, **fields: Any
) -> Marker:
    marker = Marker(ns=namespace, id=number, type=kind, color=colour, **fields)
    marker.scale.x, marker.scale.y, marker.scale.z = map(float, scale)
    return marker
