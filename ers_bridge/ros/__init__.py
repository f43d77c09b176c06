"""The nodes, and helpers for users' nodes. Only this package imports rclpy."""

from ._player import publish as publish
from .lockstep import LockstepDriver, LockstepRadio

__all__ = ["LockstepDriver", "LockstepRadio"]
