"""bridge_node: wires the topics, the time mode and the server together."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial

from rclpy.clock import JumpThreshold
from rclpy.duration import Duration

from ers_bridge.msg import NeighbourArray

from ..core import BridgeError, tune_gc
from ..protocol import Server, read_token
from ..recording import file_observers
from ..sources.live import FollowFeed, LatestFeed, Live, LockstepFeed, RosClock, Slots
from ..sources.poses import ID
from ..vehicles import Feed, Observer, Run, Setup
from ._bridge_parameters import BRIDGE_PARAMETERS
from ._conventions import NEIGHBOURS
from ._diagnostics import Diagnostics
from ._lockstep_topics import lead_lockstep
from ._main import run_node
from ._markers import Markers
from ._neighbours import NeighbourPublisher
from ._packet_topics import PacketTopics
from ._parameters import ConfiguredNode
from ._poller import Poller
from ._source_parameters import make_slots
from ._subscriptions import Subscriptions

_SECONDS_BETWEEN_REFRESHES = 0.25
# Looking at the graph costs more than a message, so it is done less often while all is steady.
_STEADY_ROUNDS = 4
# rclpy takes a third of a core for a 1 kHz /clock. Pausing lets DDS drop most of it instead.
_SECONDS_BETWEEN_CLOCKS = 0.004


class BridgeNode(ConfiguredNode):
    def __init__(self) -> None:
        super().__init__("bridge_node", BRIDGE_PARAMETERS)
        self.poller = Poller(self)
        settings = self.settings
        lockstep = settings["time_mode"] == "lockstep"
        for name in ("step_topic", "lockstep_nodes"):
            if settings[name] and not lockstep:
                raise BridgeError("parameter", f"the parameter {name} needs time_mode lockstep")
        sim_time = self.get_parameter("use_sim_time").value
        slots = make_slots(self, settings, RosClock(simulated=lockstep or sim_time))
        if sim_time and not lockstep:
            self._follow_clock(slots)

        packets = PacketTopics(
            self, slots, settings["relays"], awaited=bool(settings["lockstep_nodes"])
        )
        live = Live(slots, packets.port, settings["wait_for_data"], settings["max_lag"])
        open_feed: Callable[[Run], Feed]
        if lockstep:
            open_feed = partial(LockstepFeed, lead_lockstep(self, settings, live))
        else:
            open_feed = partial(
                FollowFeed if settings["time_mode"] == "follow" else LatestFeed, live
            )
        markers = Markers(self, None if lockstep else slots)
        observers: list[Callable[[Run], Observer]] = [
            *file_observers(event_log=settings["event_log"], record=settings["record"]),
            partial(NeighbourPublisher, self.create_publisher(NeighbourArray, NEIGHBOURS, 10)),
            lambda run: markers,
        ]
        self._server = Server(
            Setup(
                open_feed, settings["timestep"], settings["seed"], settings["behaviours"], observers
            ),
            host=settings["host"],
            port=settings["port"],
            token=read_token(settings["token_file"]),
            allow_no_token=settings["allow_no_token"],
        )

        subscriptions = Subscriptions(self, slots)
        diagnostics = Diagnostics(
            self, slots, subscriptions, packets.port, self._server.sessions, on_demand=lockstep
        )
        self._followers = [part.refresh for part in (subscriptions, packets, diagnostics)]
        self._markers, self._slots = markers, slots
        self._dynamic = settings["relays"] or any(ID in topic for topic in slots.topics)
        self._rounds = 0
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
        dynamic = self._dynamic or self._slots.world.uses_tf
        if dynamic or not steady or self._rounds % _STEADY_ROUNDS == 0:
            for refresh in self._followers:
                refresh()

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


def main() -> None:
    tune_gc()
    run_node(BridgeNode, "bridge_node", work=BridgeNode.work)
