"""Dead reckoning."""

from __future__ import annotations

import numpy as np

from ...core import SPEED, YAW, YAW_RATE, Snapshot, X, Y, wrapped


def dead_reckoned(snapshot: Snapshot, seconds: float) -> Snapshot:
    """Return the poses after so long at constant speed and yaw rate. The stamp stays."""
    if not seconds:
        return snapshot
    poses = snapshot.poses.copy()
    with np.errstate(over="ignore", invalid="ignore"):
        turn = poses[:, YAW_RATE] * seconds
        # The chord of the arc, in a form that holds for a straight line too.
        chord = poses[:, SPEED] * seconds * np.sinc(turn / (2 * np.pi))
        direction = poses[:, YAW] + turn / 2
        poses[:, X] += chord * np.cos(direction)
        poses[:, Y] += chord * np.sin(direction)
        poses[:, YAW] = wrapped(poses[:, YAW] + turn)
    return snapshot.with_poses(poses)
