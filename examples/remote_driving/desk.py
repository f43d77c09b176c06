"""Steers the car along a winding road, from nothing but the states that reach it."""

import contextlib
import math

import rclpy
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node

from ers_bridge.ros import LockstepRadio

LOOKAHEAD = 12.0  # m


def road(x: float) -> float:
    """Return the y of the road's middle."""
    return 5 * (1 - math.cos(x / 30))


class Desk(Node):
    def __init__(self) -> None:
        super().__init__("desk")
        self.largest_offset = 0.0
        radio = LockstepRadio(self, lambda time_ns, receptions: None)
        self.command = radio.relay_publisher(TwistStamped, "/desk/command/out")
        radio.relay_subscription(Odometry, "/desk/state/in", self.on_state)

    def on_state(self, state: Odometry) -> None:
        """Pure pursuit: turn onto the circle that meets the road ahead."""
        place, turn = state.pose.pose.position, state.pose.pose.orientation
        self.largest_offset = max(self.largest_offset, abs(place.y - road(place.x)))
        bearing = math.atan2(road(place.x + LOOKAHEAD) - place.y, LOOKAHEAD)
        curvature = 2 * math.sin(bearing - 2 * math.atan2(turn.z, turn.w)) / LOOKAHEAD
        command = TwistStamped(header=state.header)
        command.twist.angular.z = curvature * state.twist.twist.linear.x
        self.command(command)


if __name__ == "__main__":
    rclpy.init()
    desk = Desk()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(desk)
    print(f"the car was at most {desk.largest_offset:.2f} m off the road's middle")
