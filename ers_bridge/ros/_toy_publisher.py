"""toy_publisher: seeded traffic to try the bridge with."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from rosgraph_msgs.msg import Clock

from ers_bridge.msg import VehiclePoseArray

from ..core import MAX_VEHICLES, SETTINGS, Setting, write_poses
from ..sources import ToyTraffic
from ._conventions import CLOCK_QOS, from_stamp
from ._main import run_node
from ._parameters import ConfiguredNode

TOY_SETTINGS = (
    Setting("topics", ["/vehicle_poses"], "The topics to publish on; they share the vehicles."),
    Setting("vehicles", 10, "How many vehicles there are at any time.", limits=(0, MAX_VEHICLES)),
    Setting("seed", 0, "Seeds the routes.", limits=(0, 2**63 - 1)),
    replace(SETTINGS["timestep"], help="The time between snapshots."),
    replace(SETTINGS["time_mode"], help="With lockstep, it publishes for each time on /clock."),
)


class ToyPublisher(ConfiguredNode):
    def __init__(self) -> None:
        super().__init__("toy_publisher", TOY_SETTINGS)
        settings = self.values
        self._traffic = ToyTraffic(settings["vehicles"], settings["seed"])
        self._outlets = [
            self.create_publisher(VehiclePoseArray, topic, 1) for topic in settings["topics"]
        ]
        self._start_ns: int | None = None
        if settings["time_mode"] == "lockstep":
            self._start_ns = 0
            self.create_subscription(
                Clock, "/clock", lambda message: self._publish(from_stamp(message.clock)), CLOCK_QOS
            )
        else:
            self.create_timer(
                settings["timestep"], lambda: self._publish(self.get_clock().now().nanoseconds)
            )

    def _publish(self, stamp_ns: int) -> None:
        if self._start_ns is None or stamp_ns < self._start_ns:
            self._start_ns = stamp_ns
        snapshot = self._traffic.at((stamp_ns - self._start_ns) / 1e9, stamp_ns)
        for number, publisher in enumerate(self._outlets):
            rows = np.arange(number, len(snapshot), len(self._outlets))
            publisher.publish(write_poses(snapshot.take(rows)))


def main() -> None:
    run_node(ToyPublisher, "toy_publisher")
