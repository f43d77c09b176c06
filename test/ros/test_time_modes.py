"""The modes latest and follow, on the real node."""

import math
import time

import pytest

from ers_bridge.core import BridgeError
from ers_bridge.protocol import StepClient
from support.parts import require
from support.processes import wait_for
from support.wire import BaseClient

require("ros")

from rclpy.qos import DurabilityPolicy, QoSProfile

from support.peer import places, poses, step_until


class Talkative(BaseClient):
    """Takes keepalives, through which a test sees that the bridge waits, and for what."""

    def __init__(self, port):
        super().__init__(port, ack=False)
        self.send({"type": "INIT_ACK", "features": ["keepalive"]})

    def waits_for(self, words):
        def told():
            frame = self.read()
            assert frame["type"] == "WAIT", frame
            return words in frame["reason"]

        wait_for(told, words)

    def response(self):
        return wait_for(lambda: (frame := self.read())["type"] != "WAIT" and frame)

    def step(self, sim_time):
        self.ask(sim_time)
        return self.response()


def test_latest_answers_at_once_and_warns_when_far_ahead(processes):
    processes.node("toy_publisher")
    bridge = processes.node(wait_for_data=True)
    with BaseClient(bridge.port) as client:
        assert places(client.step(0))
        assert places(client.step(3600))
    bridge.expect(r"simulator is 3\d+\.\d s ahead of the data.*follow or lockstep")


def test_the_first_step_can_wait_for_every_topic(ros, processes):
    bridge = processes.node(wait_for_data=True, topics=["/one", "/two"])
    with Talkative(bridge.port) as client, BaseClient(bridge.port) as base:
        client.ask(0)
        base.ask(0)
        ros.publisher("/one").publish(poses({"a": 1}))
        client.waits_for("no snapshot yet on /two")
        ros.publisher("/two").publish(poses({"b": 2}))
        assert places(client.response()) == places(base.read()) == {"a": 1, "b": 2}


def test_follow_is_never_ahead_of_the_wall_clock(processes):
    with StepClient(port=processes.node(time_mode="follow", max_lag=0).port) as client:
        started = time.monotonic()
        for number in range(5):
            assert client.step(500 + number / 10)["lag"] >= 0
            assert time.monotonic() - started >= number / 10


def test_follow_waits_for_the_simulated_clock(ros, processes):
    bridge = processes.node(time_mode="follow", use_sim_time=True, wait_for_data=True)
    with Talkative(bridge.port) as client:
        client.ask(7)
        client.waits_for("nothing on /clock")
        clock, publisher = ros.clock(), ros.publisher()
        clock(100)
        client.waits_for("no snapshot yet")
        publisher.publish(poses({"a": 1}, 100))
        assert client.response()["age"] == 0

        client.ask(7.5)
        clock(100.3)
        client.waits_for("0.2 s to go")
        clock(100.75)
        response = client.response()
        assert (response["lag"], response["age"], places(response)) == (0.25, 0.5, {"a": 1})


@pytest.mark.parametrize("max_lag", [1, 0])
def test_falling_behind_is_an_error_unless_waived(ros, processes, max_lag):
    bridge = processes.node(time_mode="follow", use_sim_time=True, max_lag=max_lag)
    clock = ros.clock()
    clock(100)
    with StepClient(port=bridge.port) as client:
        client.step(0)
        clock(105)
        if max_lag:
            with pytest.raises(BridgeError, match=r"4\.900 s behind.*lockstep.*replay") as caught:
                client.step(0.1)
            assert caught.value.code == "lagging"
        else:
            assert client.step(0.1)["lag"] == 4.9
            bridge.expect("4.900 s behind")


def test_a_clock_that_jumps_back_starts_the_vehicles_afresh(ros, processes):
    bridge = processes.node(time_mode="follow", use_sim_time=True, wait_for_data=True)
    clock, publisher = ros.clock(), ros.publisher()
    clock(100)
    publisher.publish(poses({"a": 50}, 100))
    with Talkative(bridge.port) as client:
        client.step(0)
        clock(10)
        assert step_until(client, lambda response: response["despawned"])["vehicles"] == []
        publisher.publish(poses({"a": 0}, 10))
        assert step_until(client, places)["spawned"] == ["a"]
        client.ask(0.1)
        client.waits_for("0.1 s to go")
        clock(10.1)
        assert places(client.response()) == {"a": 0}


def test_stamps_that_jump_back_do_so_with_no_clock(ros, processes):
    bridge = processes.node(wait_for_data=True)
    publisher = ros.publisher()
    publisher.publish(poses({"a": 50}, 100))
    with BaseClient(bridge.port) as client:
        client.step(0)
        publisher.publish(poses({"a": 0}, 10))
        response = step_until(client, lambda response: places(response) == {"a": 0})
    assert response["despawned"] == response["spawned"] == ["a"]


def test_staleness_is_judged_on_the_ros_clock(ros, processes):
    bridge = processes.node(use_sim_time=True, stale_timeout=2)
    clock, publisher = ros.clock(), ros.publisher()
    clock(100)
    with BaseClient(bridge.port) as client:
        # The first message's age shows that the node has the clock. No message is sent twice,
        # since a copy that arrived later would end the silence.
        for stamp_s in (99.5, 100):
            publisher.publish(poses({"a": 1}, stamp_s))
            step_until(client, lambda response: response["age"] == 100 - stamp_s)  # noqa: B023
        clock(101.5)
        assert places(step_until(client, lambda response: response["age"] == 1.5, 9000))
        clock(102.5)
        assert step_until(client, lambda response: response["despawned"], 9000)["age"] == 2.5
        publisher.publish(poses({"a": 2}, 102.5))
        assert step_until(client, places, 9000)["spawned"] == ["a"]


def test_dead_reckoning_follows_the_arc_for_a_bounded_time(ros, processes):
    bridge = processes.node(use_sim_time=True, dead_reckoning=1)
    clock = ros.clock()
    ros.publisher().publish(poses({"a": 0}, 100, speed_mps=10.0, yaw_rate_rps=0.5))
    with BaseClient(bridge.port) as client:
        for age, turn in ((0.5, 0.25), (30, 0.5)):
            clock(100 + age)
            (found,) = step_until(client, lambda r: r["age"] == age)["vehicles"]  # noqa: B023
            expected = (20 * math.sin(turn), 20 * (1 - math.cos(turn)), turn)
            assert (found["x"], found["y"], found["yaw"]) == pytest.approx(expected)


def test_a_vehicle_from_early_in_the_last_lap_does_not_come_back_with_the_jump(ros, processes):
    bridge = processes.node(use_sim_time=True, topics=["/one", "/two"])
    clock, one, two = ros.clock(), ros.publisher("/one"), ros.publisher("/two")
    with BaseClient(bridge.port) as client:
        clock(100.5)
        two.publish(poses({"early": 1}, 100.5))
        step_until(client, lambda response: response["age"] == 0)
        clock(110)
        one.publish(poses({"a": 9}, 110))
        step_until(client, lambda response: response["age"] == 9.5 and "a" in places(response))
        one.publish(poses({"a": 0}, 100))
        assert places(step_until(client, lambda r: places(r).get("a") == 0)) == {"a": 0}


def test_a_clock_that_starts_at_zero_is_time_zero(ros, processes):
    bridge = processes.node(time_mode="follow", use_sim_time=True)
    clock = ros.clock()
    clock(0)
    with StepClient(port=bridge.port) as client:
        client.step(0)
        clock(0.5)
        assert client.step(0.25)["lag"] == 0.25


def test_a_latched_source_outlasts_a_jump_of_the_clock(ros, processes):
    bridge = processes.node(use_sim_time=True)
    clock = ros.clock()
    clock(100)
    kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    ros.publisher(qos=kept).publish(poses({"rsu": 1}, 100))
    with BaseClient(bridge.port) as client:
        step_until(client, lambda response: response["age"] == 0)
        wait_for(
            lambda: all(
                one.qos_profile.durability == kept.durability
                for one in ros.node.get_subscriptions_info_by_topic("/vehicle_poses")
            )
        )
        clock(10)
        # The new subscription may get the kept message only after the jump.
        after = step_until(client, lambda response: response["age"] != 0 and places(response))
        assert places(after) == {"rsu": 1}
