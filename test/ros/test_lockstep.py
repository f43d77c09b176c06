import importlib.util
import itertools
import random
import time

import numpy as np
import pytest

from ers_bridge.core import BridgeError
from ers_bridge.protocol import StepClient
from support.parts import missing, require
from support.processes import wait_for
from support.simulator import Simulator
from support.wire import BaseClient

require("ros")

from rosgraph_msgs.msg import Clock

from ers_bridge.msg import VehiclePoseArray
from ers_bridge.ros import LockstepDriver
from ers_bridge.ros._conventions import from_stamp
from ers_bridge.sources import ToyTraffic
from support.peer import places, poses, stamp

STEP = 100_000_000


def stalling_publisher(ros, topic):
    """Its vehicle is at x = the step's number. It misses targets, and dawdles over others."""
    publisher, dice = ros.node.create_publisher(VehiclePoseArray, topic, 1), random.Random(topic)

    def answer(message):
        if dice.random() < 0.85:
            time.sleep(dice.choice([0, 0, 0, 0.01, 0.15]))
            time_ns = from_stamp(message.clock)
            publisher.publish(poses({topic: time_ns // STEP}, time_ns / 1e9))

    ros.node.create_subscription(Clock, "/clock", answer, 1)


def test_nothing_is_skipped_with_publishers_that_stall(ros, processes):
    for topic in ("/one", "/two"):
        stalling_publisher(ros, topic)
    bridge = processes.node(time_mode="lockstep", topics=["/one", "/two"], wait_for_data=True)
    with BaseClient(bridge.port) as client:
        for number in range(20):
            assert places(client.step(50 + number / 10)) == {"/one": number, "/two": number}


def test_omnetpp_skips_nothing_either_and_does_not_time_out(ros, processes):
    simulator = Simulator(processes)
    bridge = processes.node(time_mode="lockstep", wait_for_data=True)
    run = simulator.start(bridge.port, "--sim-time-limit=4s", responseTimeout="2s")
    run.process.expect("waiting for the bridge.*/vehicle_poses is silent")
    stalling_publisher(ros, "/vehicle_poses")
    steps = run.finish().steps.values()
    assert [step["/vehicle_poses"].pose[0] for step in steps] == list(range(41))


def test_the_toy_publisher_gives_the_same_run_every_time(processes):
    processes.node("toy_publisher", time_mode="lockstep", vehicles=30, seed=4)
    traffic = ToyTraffic(30, 4)
    with StepClient(port=processes.node(time_mode="lockstep", wait_for_data=True).port) as client:
        for number in range(100):
            found = list(places(client.step(number / 10)).values())
            assert found == traffic.at(number / 10, 0).poses[:, 0].tolist()


def test_one_client_holds_the_clock_and_the_next_goes_on_from_it(processes):
    processes.node("toy_publisher", time_mode="lockstep")
    port = processes.node(time_mode="lockstep", wait_for_data=True).port
    with StepClient(port=port) as first:
        first.step(0)
        last_ns = first.step(3)["stamp_ns"]
        with StepClient(port=port) as second, pytest.raises(BridgeError, match="client 1 holds"):
            second.step(0)
        first.finish()
    with StepClient(port=port) as third:
        assert third.step(0)["stamp_ns"] == last_ns + STEP


def test_a_time_out_names_the_silent_topic(processes):
    toy = processes.node("toy_publisher", time_mode="lockstep", topics=["/two"])
    processes.node("toy_publisher", time_mode="lockstep", topics=["/one"], vehicles=0)
    options = {"topics": ["/one", "/two"], "lockstep_timeout": 2, "wait_for_data": True}
    with BaseClient(processes.node(time_mode="lockstep", **options).port) as client:
        client.step(0)
        toy.interrupt()
        error = client.step(0.1)
    assert error["code"] == "timeout"
    assert error["message"].endswith("0.1 s: /two is silent since its stamp 0.0 s")


def test_the_driver_steps_a_simulator_that_owns_the_clock(ros, processes):
    bridge = processes.node(time_mode="lockstep", step_topic="/ers/step", wait_for_data=True)
    clock, publisher = ros.node.create_publisher(Clock, "/clock", 1), ros.publisher()
    ticks = [20_000]  # of 50 ms

    def tick():
        ticks[0] += 1
        clock.publish(Clock(clock=stamp(ticks[0] / 20)))
        publisher.publish(poses({"ego": ticks[0]}, ticks[0] / 20))
        return ticks[0] * STEP // 2

    LockstepDriver(ros.node, tick)
    with StepClient(port=bridge.port) as client:
        client.step(0)
        first = places(client.step(1))["ego"]
        for number in range(1, 20):
            assert places(client.step(1 + number / 10)) == {"ego": first + 2 * number}
            assert ticks == [first + 2 * number]
        assert wait_for(lambda: ros.node.count_publishers("/clock")) == 1

        ticks[0] = 0  # the simulator is reset
        response = client.step(3)
        assert response["despawned"] == response["spawned"] == ["ego"]
        assert places(client.step(3.1))["ego"] == places(response)["ego"] + 2


def test_ticks_of_a_thirtieth_meet_steps_of_a_thirtieth_in_every_session(ros, processes):
    bridge = processes.node(time_mode="lockstep", step_topic="/ers/step", timestep="1/30")
    publisher, ticks = ros.publisher(), itertools.count(1)

    def tick():
        number = next(ticks)
        publisher.publish(poses({"ego": number}, number / 30))
        return round(number / 30 * 1e9)

    LockstepDriver(ros.node, tick)
    for _ in range(3):
        with StepClient(port=bridge.port) as client:
            found = [places(client.step(number / 30))["ego"] for number in range(11)][1:]
            client.finish()
        assert np.diff(found).tolist() == [1] * 9


def test_a_topic_that_is_found_in_mid_session_draws_a_warning(ros, processes):
    processes.node("toy_publisher", time_mode="lockstep", topics=["/a/poses"])
    bridge = processes.node(time_mode="lockstep", topics=["/{id}/poses"], wait_for_data=True)
    with StepClient(port=bridge.port) as client:
        client.step(0)
        processes.node("toy_publisher", time_mode="lockstep", topics=["/b/poses"], vehicles=0)
        times = itertools.count(1)
        wait_for(lambda: client.step(next(times) / 10) and "/b/poses is found at" in bridge.output)
    assert "/a/poses is found" not in bridge.output


def test_a_step_waits_for_every_transform_that_keeps_up(ros, processes):
    if not importlib.util.find_spec("tf2_msgs"):
        missing("needs tf2_msgs")
    from geometry_msgs.msg import TransformStamped
    from tf2_msgs.msg import TFMessage

    bridge = processes.node(time_mode="lockstep", topics=["/tf"], frame="map", wait_for_data=True)
    publisher = ros.publisher("/tf", TFMessage)

    def answer(message):
        number = from_stamp(message.clock) // STEP
        for parent, child in [("odom", "base_link"), ("map", "odom")][: 1 + (number <= 10)]:
            link = TransformStamped(child_frame_id=child)
            link.header.frame_id, link.header.stamp = parent, message.clock
            link.transform.translation.x = float(number)
            publisher.publish(TFMessage(transforms=[link]))
            time.sleep(0.02)

    ros.node.create_subscription(Clock, "/clock", answer, 1)
    with StepClient(port=bridge.port) as client:
        found = [client.step(number / 10)["vehicles"][0]["x"] for number in range(14)]
    assert found == [*range(0, 21, 2), 21, 22, 23]
    assert bridge.output.count("'odom' for /tf does not come with every step") == 1
