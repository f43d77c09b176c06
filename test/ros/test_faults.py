"""Clients and publishers that misbehave, against the real node."""

import struct

from support.frames import BAD_FRAMES, step
from support.parts import require
from support.processes import ERS_BRIDGE
from support.wire import BaseClient, frame

require("ros")

from ers_bridge.core import write_poses
from support.peer import places, poses, step_until
from support.scripted import snapshot


def test_each_bad_frame_closes_its_own_connection_only(processes):
    processes.node("toy_publisher")
    bridge = processes.node(wait_for_data=True)
    too_long = (struct.pack(">I", 2**32 - 1), "bad_frame")
    with BaseClient(bridge.port) as good:
        for data, code in [*((b"".join(map(frame, m)), c) for m, c, _ in BAD_FRAMES), too_long]:
            with BaseClient(bridge.port, ack=False) as bad:
                bad.socket.sendall(data)
                assert list(iter(bad.read, None))[-1]["code"] == code
            assert len(places(good.step(0))) == 10
    assert "Traceback" not in bridge.interrupt()


def test_slow_clients_delay_neither_the_subscriber_nor_another_client(ros, processes):
    bridge = processes.node(wait_for_data=True)
    publisher = ros.publisher()
    publisher.publish(poses({f"v{number}": number / 7 for number in range(5000)}))
    with BaseClient(bridge.port) as stalled, BaseClient(bridge.port) as deaf:
        stalled.socket.sendall(frame(step(0))[:9])
        deaf.socket.sendall(frame(step(0)) * 1000)
        assert len(deaf.read()["spawned"]) == 5000
        with BaseClient(bridge.port) as good:
            for number in range(1, 6):
                publisher.publish(poses({f"v{other}": number for other in range(5000)}))
                step_until(good, lambda response: places(response)["v0"] == number)  # noqa: B023
        bridge.interrupt()


def test_a_message_past_the_limits_is_rejected_and_the_last_good_one_served(ros, processes):
    bridge = processes.node(wait_for_data=True)
    publisher = ros.publisher()
    publisher.publish(poses({"a": 1, "x" * 256: 2}))
    with BaseClient(bridge.port) as client:
        assert places(client.step(0)) == {"a": 1}
        publisher.publish(write_poses(snapshot({"b": ()}))[:20] + b"\xff" * 100)
        step_until(client, lambda response: "the limit is 1000000" in bridge.output)
        assert places(client.step(0)) == {"a": 1}
    assert "over 255 bytes long" in bridge.output


def test_a_killed_simulator_lets_go_of_the_clock_even_in_a_wait(processes):
    bridge = processes.node(time_mode="lockstep", wait_for_data=True)
    simulator = processes.start(*ERS_BRIDGE, "probe", "--port", bridge.port)
    bridge.expect("client 1: started")
    simulator.kill()
    bridge.expect("client 1: ended")
    processes.node("toy_publisher", time_mode="lockstep")
    assert "3 steps" in processes.cli("probe", "--port", bridge.port, "--steps", 3)
