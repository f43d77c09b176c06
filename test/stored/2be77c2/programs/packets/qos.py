from rclpy.qos import DurabilityPolicy, QoSProfile

publisher = node.create_publisher(Packet, "ers/packets", QoSProfile(depth=10_000))
kept = QoSProfile(depth=10_000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
node.create_subscription(Reception, "ers/receptions", on_reception, kept)
