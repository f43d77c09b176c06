"""bridge_node: wires the topics, the time mode and the server together."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from rclpy.clock import JumpThreshold
from rclpy.duration import Duration
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Empty

from ers_bridge.msg import NeighbourArray

from ...core import NODE_SETTINGS, tune_gc
from ...engine import Mobility, Observer, Run, Setup
from ...protocol import Server, Session
from ...recording import file_observers
from ...sources.live import (
    FollowMobility,
    LatestMobility,
    LiveMobility,
    LockstepMobility,
    RosClock,
    Slots,
    View,
)
from ...sources.poses import ID
from .._conventions import CLOCK_QOS, LATCHED_QOS, NEIGHBOURS, READY, from_stamp
from .._main import run_node
from .._parameters import ConfiguredNode, bridge_settings
from ..lockstep import lead_lockstep
from ..relays import PacketTopics
from ._diagnostics import Diagnostics
from ._markers import Markers
from ._neighbours import NeighbourPublisher
from ._own_radio import OwnRadio
from ._poller import Poller
from ._refused_topics import RefusedTopics
from ._subscriptions import Subscriptions

_SECONDS_BETWEEN_REFRESHES = 0.25
# Looking at the graph costs more than a message, so it is done less often while all is steady.
_STEADY_ROUNDS = 4
# DDS gets this long to match a new subscription with its publishers.
_SECONDS_TO_MATCH = 1.0
_SECONDS_TO_FINISH = 5.0
# rclpy takes a third of a core for a 1 kHz /clock. Pausing lets DDS drop most of it instead.
_SECONDS_BETWEEN_CLOCKS = 0.004


class BridgeNode(ConfiguredNode):
    def __init__(self) -> None:
        super().__init__("bridge_node", NODE_SETTINGS)
        self.poller = Poller(self)
        settings = bridge_settings(self)
        scenario = None
        # The topics' positions are around the origin if the parameter gives it, as a file's are.
        in_degrees = bool(settings.origin)
        if settings.radio or settings.scenario or settings.results:
            # Imported here, so that a node with no radio of its own starts quicker.
            from ...scenario import live_scenario

            scenario = live_scenario(settings, self.given)
            settings = replace(settings, origin=scenario.keys.origin)
        lockstep = settings.time_mode == "lockstep"
        self._slots = slots = Slots(settings, RosClock(simulated=lockstep or settings.use_sim_time))
        if settings.use_sim_time and not lockstep:
            self._follow_clock(slots)

        packets = PacketTopics(self, slots)
        leader = lead_lockstep(self, slots, packets.queue) if lockstep else None

        def topics(is_exact: bool) -> LiveMobility:
            if leader:
                return LockstepMobility(leader)
            if settings.time_mode == "latest" and not is_exact:
                return LatestMobility(slots, packets.queue)
            return FollowMobility(slots, packets.queue)

        def open_mobility(run: Run) -> Mobility:
            return topics(run.is_exact).open(run)

        self._markers = Markers(self, None if lockstep else View(slots, counts=False))
        self._sources = Subscriptions(self, slots)
        self._refused = RefusedTopics(
            self._sources.refused_topics, slots.refused_topics, packets.refused_topics
        )
        observers: list[Callable[[Run], Observer]] = [
            partial(NeighbourPublisher, self.create_publisher(NeighbourArray, NEIGHBOURS, 10)),
            lambda run: self._markers,
            lambda run: (packets.queue.watch if run.packets else None) or Observer(),
            lambda run: self._refused,
        ]
        if scenario:
            if packets.units:
                packets.units.security_bytes = scenario.its.security_bytes
            # The run has the behaviours and the files. Clients may look on, at its timestep.
            timestep = scenario.settings.timestep
            settings = replace(settings, timestep=timestep, behaviours=[], record="", event_log="")
        setup = Setup(open_mobility, settings, [*file_observers(settings), *observers])
        self._server = Server(setup)

        diagnostics = Diagnostics(
            self, slots, self._sources, packets.queue, self._sessions, self._refused.find
        )
        self._followers = [part.refresh for part in (self._sources, packets, diagnostics)]
        self._dynamic = any(
            ID in n for n in (*settings.topics, *settings.relays, settings.v2x_units)
        )
        self._rounds = 0
        self._ready = self.create_publisher(Empty, READY, LATCHED_QOS)
        self._unready_at = time.monotonic()
        self._own_radio = None
        if scenario:
            source = topics(is_exact=True)
            source.in_degrees = in_degrees and not scenario.keys.projection
            self._own_radio = OwnRadio(scenario, settings, source, observers)
        self._server.start()

    def destroy_node(self) -> None:
        # From Kilted on, shutdown also destroys a node whose __init__ has failed.
        if hasattr(self, "_own_radio"):
            self._finish_if_the_clock_has_ended()
        with ExitStack() as last:
            last.callback(super().destroy_node)
            for name in ("_server", "_own_radio"):
                if part := getattr(self, name, None):
                    last.callback(part.close)
        if refused := getattr(self, "_refused", None):
            refused.check()

    def _finish_if_the_clock_has_ended(self) -> None:
        """When a bag has played to its end, let the clients end in good order, with results."""
        slots = self._slots
        if slots.settings.time_mode != "follow" or slots.clock.tick_ns is None:
            return
        if self.count_publishers("/clock") or self._own_radio:
            return
        slots.has_ended = True
        slots.wake()
        deadline = time.monotonic() + _SECONDS_TO_FINISH
        while self._server.sessions() and time.monotonic() < deadline:
            time.sleep(0.01)

    def _sessions(self) -> list[Session | OwnRadio]:
        return [*self._server.sessions(), *filter(None, [self._own_radio])]

    def work(self) -> bool:
        """Take messages for a while, then follow the ROS graph. Tell whether the node is done."""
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
        return bool(self._own_radio and self._own_radio.has_ended)

    def _tell_if_ready(self) -> None:
        """Publish once, when a client waits for vehicles and no message would be missed."""
        now = time.monotonic()
        if self._unready_at == math.inf:
            return
        sessions = self._sessions()
        if self._slots.clock.read()[0] is None or not any(
            session.has_asked for session in sessions
        ):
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
