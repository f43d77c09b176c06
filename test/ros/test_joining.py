"""Nodes that come late, restart or sit in a namespace, and runs that never start."""

import os
import signal
import sys
from pathlib import Path

import pytest

from support.parts import executable, require
from support.processes import ros_arguments
from support.radio import IdealRadio

require("ros")
pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
LOCKSTEP = {
    "time_mode": "lockstep",
    "lockstep_nodes": ["robot"],
    "relays": ["/{id}/out -> /{id}/in"],
    "lockstep_timeout": 60,
    "port": 0,
}


def robot(processes, namespace="/"):
    path = os.pathsep.join([os.environ["PYTHONPATH"], str(HERE.parent)])
    command = [sys.executable, HERE / "lockstep_robot.py", "--ros-args", "-r", f"__ns:={namespace}"]
    return processes.start(*command, env={"PYTHONPATH": path})


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_restarted_node_rejoins_and_no_message_slips_into_another_step(processes, number):
    first, bridge = robot(processes), processes.node(**LOCKSTEP)
    with IdealRadio(bridge.port) as radio:
        for _ in range(4):
            radio.step()
        first.send_signal(number)
        first.finish(None)
        second = robot(processes)
        assert [len(radio.step()["transmissions"]) for _ in range(4)] == [2] * 4
    second.expect(r"step 5: 2 \[3\]\nstep 6: 2 \[4\]\nstep 7: 2 \[5\]")


@pytest.mark.parametrize(("ours", "theirs"), [("/", "/r1"), ("/sim", "/sim"), ("/sim", "/sim/r1")])
def test_a_node_in_a_namespace_takes_part(processes, ours, theirs):
    node = robot(processes, theirs)
    arguments = [*ros_arguments(LOCKSTEP), "-r", f"__ns:={ours}"]
    bridge = processes.start(executable("bridge_node"), *arguments)
    with IdealRadio(bridge.port) as radio:
        assert [len(radio.step()["transmissions"]) for _ in range(4)] == [2] * 4
        radio.finish()
    node.expect(r"step 3: 2 \[1\]")
    assert "WARN" not in bridge.interrupt()


def test_wait_for_data_does_not_outlast_the_lockstep_timeout(processes):
    options = {"time_mode": "lockstep", "wait_for_data": True, "lockstep_timeout": 0.3}
    assert "/vehicle_poses is silent" in processes.node(radio="ideal", **options).finish(1)


@pytest.mark.parametrize("mode", ["latest", "lockstep"])
def test_ctrl_c_before_the_first_step_says_what_it_waited_for(processes, mode):
    options = {"time_mode": mode, "wait_for_data": True, "lockstep_timeout": 0}
    bridge = processes.node(radio="ideal", results="out", record="kept", **options)
    bridge.expect("recording to")
    output = bridge.interrupt(1)
    assert "stopped before its first step" in output
    assert "Traceback" not in output
