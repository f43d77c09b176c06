"""A radio inside the node, with no other process."""

import itertools
import json
import os

import pytest

from support.parts import require

require("ros")

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Empty, String

from ers_bridge.msg import Packet, Reception
from ers_bridge.simulators import Install
from support.peer import poses, stamp
from support.processes import wait_for

RELAY = "/{id}/out -> /{id}/in"
KEPT = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def talk(ros, count=30):
    """Send from a to b until some have arrived. Return what the far vehicle heard."""
    ros.publisher(qos=KEPT).publish(poses({"a": 0, "b": 30, "far": 5000}))
    near, far = (ros.collect(f"/{name}/in", String) for name in ("b", "far"))
    out = ros.publisher("/a/out", String)
    wait_for(lambda: out.publish(String(data="hello")) or len(near) >= count)
    assert near[0].data == "hello"
    return far


def summary_in(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.mark.parametrize(
    ("radio", "mode"), [("80211p", "latest"), ("ideal", "follow"), ("veins", "latest")]
)
def test_two_nodes_talk_and_the_results_and_the_recording_are_whole(
    ros, processes, tmp_path, radio, mode
):
    if radio == "veins":
        require("veins")
        Install.find().launcher()
    parameters = {"relays": [RELAY], "results": "out", "record": "kept", "max_lag": 0.0}
    bridge = processes.node(radio=radio, time_mode=mode, **parameters)
    receptions = ros.collect("/ers/receptions", Reception)
    assert talk(ros) == []
    wait_for(lambda: receptions)
    assert "report.html" in bridge.interrupt()

    summary = summary_in(tmp_path / "out")
    assert (summary["radio"], summary["vehicles"], summary["pdr"] > 0.9) == (radio, 3, True)
    assert min(one.air_ns - one.made_ns for one in receptions) == 1_000_000
    assert summary["fingerprint"] in processes.cli("verify", "kept")


def test_through_launch_with_no_omnetpp_and_a_scenario(ros, processes, tmp_path):
    require("launch")
    (tmp_path / "it.yaml").write_text(
        "sources: [elsewhere.mcap]\nfixed: [{id: rsu, x: 9, y: 9}]\nradio: {power_dbm: 20}\n"
        "behaviours: {beacon: {ids: rsu}}"
    )
    path = [one for one in os.environ["PATH"].split(":") if not os.path.exists(f"{one}/opp_run")]
    arguments = [
        "port:=0",
        "radio:=80211p",
        "scenario:=it.yaml",
        "results:=out",
        f"relays:={RELAY}",
    ]
    env = {"PATH": ":".join(path), "ROS_LOG_DIR": str(tmp_path / "log")}
    bridge = processes.start(
        "ros2", "launch", "ers_bridge", "bridge.launch.py", *arguments, env=env
    )
    receptions = ros.collect("/ers/receptions", Reception)
    talk(ros)
    wait_for(lambda: {"rsu", "a"} <= {one.sender for one in receptions})
    assert "its sources are left out" in bridge.interrupt()
    assert summary_in(tmp_path / "out")["vehicles"] == 4
    assert "802.11p at 20 dBm" in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_reception_is_published_when_it_is_due_and_not_with_the_next_step(
    ros, processes, tmp_path
):
    (tmp_path / "it.yaml").write_text(
        "fixed: [{id: a, x: 0, y: 0}, {id: b, x: 9, y: 0}]\ntimestep: 10\nduration_s: 5\n"
        "radio: {model: ideal, delay_s: 0.25}\nbehaviours: {}"
    )
    bridge = processes.node(scenario="it.yaml", use_sim_time=True, results="out")
    ready, receptions = (
        ros.collect("/ers/ready", Empty, KEPT),
        ros.collect("/ers/receptions", Reception),
    )
    clock, packets = ros.clock(), ros.publisher("/ers/packets", Packet)
    clock(100)
    wait_for(lambda: ready and ros.node.count_publishers("/ers/receptions"))
    packets.publish(Packet(stamp=stamp(100.5), sender="a"))
    reports = ros.collect("/diagnostics", DiagnosticArray)
    wait_for(lambda: reports)
    clock(100.7)
    sent = lambda: {(pair.key, pair.value) for one in reports[-1].status for pair in one.values}  # noqa: E731
    wait_for(lambda: ("packets_offered", "1") in sent())
    assert receptions == []
    clock(100.76)
    (one,) = wait_for(lambda: receptions)
    assert (one.made_ns, one.arrived_ns) == (500_000_000, 751_000_000)
    clock(106)
    bridge.finish()
    assert summary_in(tmp_path / "out")["duration_s"] == 5


def test_it_says_when_it_falls_behind(ros, processes, tmp_path):
    (tmp_path / "it.yaml").write_text(
        "fixed: [{id: a, x: 0, y: 0}, {id: b, x: 9, y: 0}]\ntimestep: 1"
    )
    bridge = processes.node(scenario="it.yaml", use_sim_time=True)
    ready, clock = ros.collect("/ers/ready", Empty, KEPT), ros.clock()
    packets = ros.publisher("/ers/packets", Packet)
    clock(100)
    wait_for(lambda: ready)
    now = itertools.count(103, 3)

    def is_told():
        time = next(now)
        packets.publish(Packet(stamp=stamp(time + 1), sender="a"))
        clock(time)
        return "a reception is published" in bridge.output

    wait_for(is_told)
    assert "s behind the ROS clock" in bridge.output


def test_it_waits_for_data(ros, processes, tmp_path):
    (tmp_path / "it.yaml").write_text("fixed: [{id: rsu, x: 9, y: 0}]\nduration_s: 0.5")
    bridge = processes.node(scenario="it.yaml", wait_for_data=True, results="out")
    bridge.expect("waiting: no snapshot yet")
    ros.publisher(qos=KEPT).publish(poses({"a": 0}))
    bridge.finish()
    packets = summary_in(tmp_path / "out")["packets"]
    assert packets["sent"] == packets["delivered"] == 10


def test_max_lag_ends_it_in_follow(ros, processes):
    bridge = processes.node(radio="ideal", time_mode="follow", use_sim_time=True, max_lag=2.5)
    clock, now = ros.clock(), itertools.count(100, 5)

    def has_ended():
        clock(next(now))
        return bridge.poll() is not None

    wait_for(has_ended)
    assert "raise max_lag (2.5 s)" in bridge.finish(1)


def test_lockstep_timeout_ends_it_in_lockstep(processes):
    bridge = processes.node(radio="ideal", time_mode="lockstep", lockstep_timeout=0.5)
    assert "lockstep_timeout (0.5 s)" in bridge.finish(1)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"radio": "8021p"}, "did you mean 80211p?"),
        ({"scenario": "gone.yaml"}, "cannot read the scenario"),
        ({"radio": "ideal", "results": "taken"}, "is no result of ours"),
    ],
)
def test_a_mistake_ends_the_node_with_its_cause(processes, tmp_path, parameters, message):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken/report.html").touch()
    output = processes.node(**parameters).finish(1)
    assert (message in output, "Traceback" in output) == (True, False)
