"""Behaviours that never let time advance."""

import time
from dataclasses import dataclass

import pytest

from ers_bridge.core import BridgeError, Settings, write_poses
from ers_bridge.engine import Setup
from ers_bridge.ers import LocalEvent, schedule_local_event
from ers_bridge.protocol import Server, _watchdog
from ers_bridge.sources.live import Lockstep, LockstepMobility, PacketQueue, RosClock, Slots
from ers_bridge.vehicles import Behaviour
from support.processes import wait_for
from support.scripted import name_of, run, serve, snapshot
from support.wire import BaseClient


@dataclass
class Again(LocalEvent):
    owner: Behaviour

    def on_event(self):
        schedule_local_event(0, Again(self.owner))


class Loops(Behaviour):
    def on_spawn(self):
        if self.vehicle_id == "b":
            schedule_local_event(10**7, Again(self))


class Hangs(Behaviour):
    def on_spawn(self):
        while True:
            time.sleep(0.01)


def two(time):
    return {"a": (), "b": ()}


def test_too_many_events_at_one_instant_name_the_vehicle_and_the_behaviour():
    behaviours = ["ers_bridge.vehicles:NeighbourTable", name_of(Loops)]
    session = run(two, behaviours=behaviours, max_events_at_once=20_000)
    session.step(0)
    with pytest.raises(
        BridgeError, match=r"20,000 events ran at 0.01 s.*'b'.*Again.*:Loops\. Give"
    ):
        session.step(10**8)


def test_a_loop_ends_when_its_client_leaves():
    with serve(two, behaviours=[name_of(Loops)], max_events_at_once=10**12) as server:
        with BaseClient(server.port) as client:
            client.step(0)
            client.ask(0.1)
            (session,) = server.sessions()
            wait_for(lambda: session.run.world.model.time == 10**7)
        wait_for(lambda: not server.sessions())
    assert session.run.ending.reason == "client_left"


def test_a_hook_that_does_not_return_is_named_and_frees_the_clock(monkeypatch, caplog):
    monkeypatch.setattr(_watchdog, "SECONDS_FOR_A_HOOK", 0.1)
    settings = Settings(topics=["/a"], behaviours=[name_of(Hangs)], port=0)
    slots = Slots(settings, RosClock(simulated=True))
    answer = lambda ns, counts: slots.put("/a", write_poses(snapshot({"a": ()}, ns / 1e9)))  # noqa: E731
    lockstep = Lockstep(slots, PacketQueue(slots, lambda stamp, receptions: {}), answer)
    with Server(Setup(lambda run: LockstepMobility(lockstep).open(run), settings)) as server:
        with BaseClient(server.port) as client:
            client.ask(0)
            wait_for(lambda: ":Hangs.on_spawn of vehicle 'a' has not returned" in caplog.text)
            assert lockstep.holder == "client 1"
        wait_for(lambda: lockstep.holder is None and not server.sessions())
