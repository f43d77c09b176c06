import rclpy
from ers_bridge.ros import LockstepDriver

def tick() -> int:
    """Advance the simulator once, so that it publishes. Return the new stamp in nanoseconds."""
    ...

rclpy.init()
node = rclpy.create_node("driver")
LockstepDriver(node, tick)
rclpy.spin(node)
