"""A node of two robots in lockstep, which prints what each step brings."""

import rclpy
from geometry_msgs.msg import Vector3
from rclpy.qos import DurabilityPolicy, QoSProfile

from ers_bridge.msg import VehiclePoseArray
from ers_bridge.ros import LockstepRadio
from support.peer import poses

rclpy.init()
node = rclpy.create_node("robot")
kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
publisher = node.create_publisher(VehiclePoseArray, "/vehicle_poses", kept)
relayed = []


def on_step(time_ns, receptions):
    number = time_ns // 100_000_000
    print(f"step {number}: {len(receptions)} {relayed}")
    relayed.clear()
    publisher.publish(poses({"a": 0, "b": 5}, time_ns / 1e9))
    radio.send("a", b"x")
    send(Vector3(x=float(number)))


radio = LockstepRadio(node, on_step)
send = radio.relay_publisher(Vector3, "/b/out")
radio.relay_subscription(Vector3, "/a/in", lambda message: relayed.append(int(message.x)))
rclpy.spin(node)
