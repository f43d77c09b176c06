"""The nodes, and helpers for users' nodes. Only this package imports rclpy."""

from ._lockstep_driver import LockstepDriver
from ._lockstep_radio import LockstepRadio
from ._player import publish as publish

__all__ = ["LockstepDriver", "LockstepRadio"]
