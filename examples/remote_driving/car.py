"""A car that tells where it is, and turns as it was last told."""

import contextlib
import math

import rclpy
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

from ers_bridge.msg import Reception
from ers_bridge.ros import LockstepRadio

SPEED = 20.0  # m/s


class Car(Node):
    def __init__(self) -> None:
        super().__init__("car")
        self.time_ns = 0
        self.x = self.y = self.yaw = self.yaw_rate = self.commanded = 0.0
        # The bridge places the car's radio by this topic.
        kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.truth = self.create_publisher(Odometry, "/car/odom", kept)
        radio = LockstepRadio(self, self.on_step)
        self.report = radio.relay_publisher(Odometry, "/car/state/out")
        radio.relay_subscription(TwistStamped, "/car/command/in", self.on_command)

    def on_command(self, command: TwistStamped) -> None:
        self.commanded = command.twist.angular.z

    def on_step(self, time_ns: int, receptions: list[Reception]) -> None:
        seconds, self.time_ns = (time_ns - self.time_ns) / 1e9, time_ns
        self.x += SPEED * seconds * math.cos(self.yaw)
        self.y += SPEED * seconds * math.sin(self.yaw)
        self.yaw += self.yaw_rate * seconds
        self.yaw_rate = self.commanded

        state = Odometry()
        state.header.stamp, state.header.frame_id = Time(nanoseconds=time_ns).to_msg(), "map"
        pose = state.pose.pose
        pose.position.x, pose.position.y = self.x, self.y
        pose.orientation.z, pose.orientation.w = math.sin(self.yaw / 2), math.cos(self.yaw / 2)
        state.twist.twist.linear.x = SPEED
        self.report(state)
        self.truth.publish(state)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Car())
