"""A run that ends early says why, and Ctrl-C loses no work."""

import inspect
import os
import re
import signal

import pytest

from ers_bridge.bags import Bag
from ers_bridge.recording import Recording
from ers_bridge.results._recorded import MeasuredRecording
from ers_bridge.vehicles import Behaviour
from support.parts import require
from support.processes import ERS_BRIDGE, wait_for
from support.scripted import serve
from support.wire import BaseClient

TRACE = "time,id,x,y\n" + "".join(f"{t},v{n},{t},{n}\n" for t in (0, 10) for n in range(60))
SLOW = """
import pathlib, time
from ers_bridge.vehicles import Behaviour
class Slow(Behaviour):
    def on_finish(self):
        print("finishing", self.vehicle_id, flush=True)
        while not pathlib.Path("go").exists():
            time.sleep(0.01)
"""


class Fails(Behaviour):
    def on_move(self, pose):
        assert pose.x < 5, "past the line"


def said_by_all(processes, *flags):
    """Return what verify, a replay and the report say of the recording."""
    replay = processes.replay("run", *flags)
    replay.expect("listening")
    warnings = MeasuredRecording(processes.folder / "run").warnings
    assert "matches" in processes.cli("verify", "run", "--allow-incomplete", *flags)
    return processes.cli("verify", "run", *flags, status=1), replay.output, warnings[0]


@pytest.mark.slow
def test_a_behaviour_that_raised_is_told(processes, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from ers_bridge.vehicles import Behaviour\n" + inspect.getsource(Fails)
    )
    (tmp_path / "trace.csv").write_text(TRACE)
    flags = ("--behaviour", "mine:Fails")
    bridge = processes.replay("trace.csv", "--interpolate", "--record", "run", *flags)
    assert "past the line" in processes.cli("probe", "--port", bridge.port, status=1)
    for text in said_by_all(processes, *flags):
        assert re.search(r"incomplete \(behaviour\): .*'v0' failed at 5.0 s.*past the line", text)


@pytest.mark.slow
def test_a_client_that_was_killed_is_told(processes, tmp_path):
    with serve(lambda time: {"a": (time,)}, until=10, record=tmp_path / "run") as server:
        probe = processes.start(*ERS_BRIDGE, "probe", "--port", server.port, "--realtime")
        probe.expect("0.200 s")
        probe.kill()
        wait_for(lambda: not server.sessions())
    for text in said_by_all(processes):
        assert "incomplete (client_left)" in text


def test_a_client_that_leaves_after_the_sources_end_has_made_a_whole_run(tmp_path):
    with serve(lambda time: {"a": ()}, until=0, record=tmp_path / "run") as server:
        with BaseClient(server.port) as client:
            assert client.step(0)["spawned"] and client.step(0.1)["finished"]
        wait_for(lambda: not server.sessions())
    assert MeasuredRecording(tmp_path / "run").warnings == []


@pytest.fixture(params=["replay", pytest.param("node", marks=pytest.mark.slow)])
def finishing(request, processes, tmp_path):
    """A bridge that has had one Ctrl-C, and is held in the first of 60 on_finish calls."""
    (tmp_path / "mine.py").write_text(SLOW)
    (tmp_path / "trace.csv").write_text(TRACE)
    if request.param == "replay":
        bridge = processes.replay("trace.csv", "--behaviour", "mine:Slow", "--record", "run")
    else:
        require("ros")
        processes.node("toy_publisher", vehicles=60)
        env = {"PYTHONPATH": f"{tmp_path}:{os.environ['PYTHONPATH']}"}
        bridge = processes.node(behaviours=["mine:Slow"], record="run", wait_for_data=True, env=env)
    with BaseClient(bridge.port) as client:
        assert len(client.step(0)["spawned"]) == 60
        bridge.send_signal(signal.SIGINT)
        bridge.expect("Ctrl-C again abandons")
        yield bridge


@pytest.mark.slow
def test_ctrl_c_finishes_the_work(finishing, tmp_path):
    (tmp_path / "go").touch()
    assert len(re.findall("^finishing ", finishing.finish(), re.M)) == 60
    assert Recording(Bag(tmp_path / "run")).ending.reason == "interrupted"


@pytest.mark.slow
def test_a_second_ctrl_c_abandons_it_and_fails(finishing):
    assert "abandoned the sessions" in finishing.interrupt(status=1)
