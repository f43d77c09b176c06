"""bridge_node: wires the topics, the time mode and the server together."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from functools import partial

from rclpy.clock import JumpThreshold
from rclpy.duration import Duration
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Empty

from ers_bridge.msg import NeighbourArray

from ..core import NODE_SETTINGS, tune_gc
from ..protocol import Server
from ..recording import file_observers
from ..sources.live import FollowFeed, LatestFeed, LockstepFeed, RosClock, Slots, View
from ..sources.poses import ID
from ..vehicles import Feed, Run, Setup
from ._conventions import CLOCK_QOS, LATCHED_QOS, NEIGHBOURS, READY, from_stamp
from ._diagnostics import Diagnostics
from ._lockstep_topics import lead_lockstep
from ._main import run_node
from ._markers import Markers
from ._neighbours import NeighbourPublisher
from ._packet_topics import PacketTopics
from ._parameters import ConfiguredNode, bridge_settings
from ._poller import Poller
from ._subscriptions import Subscriptions

_SECONDS_BETWEEN_REFRESHES = 0.25
# Looking at the graph costs more than a message, so it is done less often while all is steady.
_STEADY_ROUNDS = 4
# DDS gets this long to match a new subscription with its publishers.
_SECONDS_TO_MATCH = 1.0
# rclpy takes a third of a core for a 1 kHz /clock. Pausing lets DDS drop most of it instead.
_SECONDS_BETWEEN_CLOCKS = 0.004


class BridgeNode(ConfiguredNode):
    def __init__(self) -> None:
        super().__init__("bridge_node", NODE_SETTINGS)
        self.poller = Poller(self)
        settings = bridge_settings(self)
        lockstep = settings.time_mode == "lockstep"
        self._slots = slots = Slots(settings, RosClock(simulated=lockstep or settings.use_sim_time))
        if settings.use_sim_time and not lockstep:
            self._follow_clock(slots)

        packets = PacketTopics(self, slots)
        open_feed: Callable[[Run], Feed]
        if lockstep:
            open_feed = partial(LockstepFeed, lead_lockstep(self, slots, packets.queue))
        else:
            feed = FollowFeed if settings.time_mode == "follow" else LatestFeed
            open_feed = partial(feed, slots, packets.queue)
        self._markers = Markers(self, None if lockstep else View(slots, counts=False))
        setup = Setup(open_feed, settings, file_observers(settings)).observed_by(
            partial(NeighbourPublisher, self.create_publisher(NeighbourArray, NEIGHBOURS, 10)),
            lambda run: self._markers,
        )
        self._server = Server(setup)

        self._sources = Subscriptions(self, slots)
        diagnostics = Diagnostics(self, slots, self._sources, packets.queue, self._server.sessions)
        self._followers = [part.refresh for part in (self._sources, packets, diagnostics)]
        self._dynamic = settings.relays or any(ID in topic for topic in settings.topics)
        self._rounds = 0
        self._ready = self.create_publisher(Empty, READY, LATCHED_QOS)
        self._unready_at = time.monotonic()
        self._server.start()

    def destroy_node(self) -> None:
        # From Kilted on, shutdown also destroys a node whose __init__ has failed.
        if hasattr(self, "_server"):
            self._server.close()
        super().destroy_node()

    def work(self) -> None:
        """Take messages for a while, then follow the changes of the ROS graph."""
        counts = [(slot, slot.received) for slot in self._slots.slots.values()]
        until = time.monotonic() + _SECONDS_BETWEEN_REFRESHES
        while (left := until - time.monotonic()) > 0:
            self.poller.take(left)
        self._markers.refresh()
        self._rounds += 1
        steady = counts and all(slot.received > count for slot, count in counts)
        dynamic = self._dynamic or self._slots.frames.uses_tf
        if dynamic or not steady or self._rounds % _STEADY_ROUNDS == 0:
            for refresh in self._followers:
                refresh()
        self._tell_if_ready()

    def _tell_if_ready(self) -> None:
        """Publish once, when a client waits for vehicles and no message would be missed."""
        now = time.monotonic()
        if self._unready_at == math.inf:
            return
        sessions = self._server.sessions()
        if self._slots.clock.read()[0] is None or not any(one.has_asked for one in sessions):
            self._unready_at = now
        elif now - max(self._unready_at, self._sources.changed_at) > _SECONDS_TO_MATCH:
            self._unready_at = math.inf
            self._ready.publish(Empty())

    def _follow_clock(self, slots: Slots) -> None:
        """Pass on what rclpy's own /clock subscription hears."""
        clock = self.get_clock()
        heard = 0.0

        def on_jump(jump: object) -> None:
            nonlocal heard
            slots.set_clock(clock.now().nanoseconds)
            if time.monotonic() - heard < _SECONDS_BETWEEN_CLOCKS / 2:
                time.sleep(_SECONDS_BETWEEN_CLOCKS)
            heard = time.monotonic()

        threshold = JumpThreshold(
            min_forward=Duration(nanoseconds=1),
            min_backward=Duration(nanoseconds=-1),
            on_clock_change=False,
        )
        self._jump_handle = clock.create_jump_callback(threshold, post_callback=on_jump)

        # rclpy's clock starts at zero, so it reports no jump when /clock starts there too.
        def on_first(message: Clock) -> None:
            if not from_stamp(message.clock) and slots.clock.read()[0] is None:
                slots.set_clock(0)
            self.destroy_subscription(first)

        first = self.create_subscription(Clock, "/clock", on_first, CLOCK_QOS)


def main() -> None:
    tune_gc()
    run_node(BridgeNode, "bridge_node", work=BridgeNode.work)
