"""Vehicles from live topics: the slots and the time modes. Nothing here imports rclpy."""

from ._clock import RosClock as RosClock
from ._feeds import FollowFeed as FollowFeed, LatestFeed as LatestFeed
from ._lockstep import Lockstep as Lockstep, LockstepFeed as LockstepFeed
from ._packet_queue import PacketQueue as PacketQueue
from ._slot import KEPT as KEPT, Slot as Slot
from ._slots import Slots as Slots
from ._view import View as View
