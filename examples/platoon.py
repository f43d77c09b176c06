"""A platoon in lockstep. The leader brakes, and the followers know only what they receive.

Run it beside a bridge with time_mode:=lockstep and lockstep_nodes:=[platoon].
"""

from __future__ import annotations

import itertools
import statistics
import struct
from dataclasses import dataclass, field

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

from ers_bridge.msg import Reception, VehiclePose, VehiclePoseArray
from ers_bridge.ros import LockstepRadio

CARS = 6
LENGTH = 4.5  # m
GAP = 10.0  # m, bumper to bumper
CRUISE = 25.0  # m/s
BRAKE_AT, BRAKING, HARDEST_BRAKING = 3.0, 6.0, 8.0  # s, m/s², m/s²
QUIET_AT, REPORT_AT = 11.5, 12.0  # s; all packets have landed by the report

STATE = struct.Struct("<3d")  # position, speed, acceleration


@dataclass
class Car:
    name: str
    x: float
    speed: float = CRUISE
    acceleration: float = 0.0
    # By sender: when it said so, and its position, speed and acceleration then.
    heard: dict[str, tuple[float, ...]] = field(default_factory=dict)

    def drive(self, seconds: float) -> None:
        self.x, self.speed = driven(self.x, self.speed, self.acceleration, seconds)

    def follow(self, ahead: list[Car], now: float) -> None:
        """Brake as hard as anyone ahead says they do, and keep the gap to the next car."""
        told = [self.heard[car.name][3] for car in ahead if car.name in self.heard]
        wanted = min([*told, 0.0])
        if ahead[-1].name in self.heard:
            then, *state = self.heard[ahead[-1].name]
            x, speed = driven(state[0], state[1], state[2], now - then)
            wanted += 0.2 * (x - LENGTH - self.x - GAP) + 0.8 * (speed - self.speed)
        self.acceleration = max(-HARDEST_BRAKING, min(wanted, 0.0))


def driven(x: float, speed: float, acceleration: float, seconds: float) -> tuple[float, float]:
    """Return position and speed after so long. A car that has stopped does not roll back."""
    if acceleration < 0:
        seconds = min(seconds, speed / -acceleration)
    return x + (speed + acceleration * seconds / 2) * seconds, speed + acceleration * seconds


class Platoon(Node):
    def __init__(self) -> None:
        super().__init__("platoon")
        self.cars = [Car(f"car{n}", -n * (LENGTH + GAP)) for n in range(CARS)]
        self.now = 0.0
        self.sent = 0
        self.received: list[Reception] = []
        self.smallest_gap = GAP
        # Kept, so that the first step's poses arrive even if discovery is still going on.
        kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.poses = self.create_publisher(VehiclePoseArray, "/vehicle_poses", kept)
        self.radio = LockstepRadio(self, self.on_step)

    def on_step(self, time_ns: int, receptions: list[Reception]) -> None:
        before, self.now = self.now, time_ns / 1e9
        self.move(self.now - before)

        cars = {car.name: car for car in self.cars}
        for one in receptions:
            cars[one.receiver].heard[one.sender] = (one.made_ns / 1e9, *STATE.unpack(one.payload))
        self.received += receptions
        self.cars[0].acceleration = -BRAKING if self.now >= BRAKE_AT else 0.0
        for place, car in enumerate(self.cars[1:], 1):
            car.follow(self.cars[:place], self.now)

        for car in self.cars if self.now < QUIET_AT else ():
            self.radio.send(car.name, STATE.pack(car.x, car.speed, car.acceleration))
            self.sent += 1
        if before < REPORT_AT <= self.now:
            self.report()
        self.publish_poses(time_ns)

    def move(self, seconds: float) -> None:
        for car in self.cars:
            car.drive(seconds)
        for front, back in itertools.pairwise(self.cars):
            gap = front.x - LENGTH - back.x
            self.smallest_gap = max(0.0, min(self.smallest_gap, gap))
            if gap < 0:
                back.x, back.speed = front.x - LENGTH, front.speed

    def publish_poses(self, time_ns: int) -> None:
        message = VehiclePoseArray()
        message.header.stamp = Time(nanoseconds=time_ns).to_msg()
        message.header.frame_id = "map"
        message.vehicles = [
            VehiclePose(id=car.name, type="car", x=car.x, speed_mps=car.speed, length=LENGTH)
            for car in self.cars
        ]
        self.poses.publish(message)

    def report(self) -> None:
        lines = [f"sent: {self.sent}", f"delivered: {len(self.received)}"]
        if self.received:
            radio = statistics.mean(one.arrived_ns - one.air_ns for one in self.received) / 1e6
            step = statistics.mean(one.air_ns - one.made_ns for one in self.received) / 1e6
            lines.append(f"latency: {radio:.3f} ms on the radio, after {step:.1f} ms in its sender")
        crash = "" if self.smallest_gap else " (collision)"
        print(*lines, f"smallest gap: {self.smallest_gap:.2f} m{crash}", sep="\n", flush=True)


def main() -> None:
    rclpy.init()
    try:
        rclpy.spin(Platoon())
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    finally:
        rclpy.try_shutdown()


if __name__ == "__main__":
    main()
