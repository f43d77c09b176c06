"""A bridge that dies, falls silent or refuses us."""

import contextlib
import os
import signal
import threading

import pytest

from ers_bridge.engine import StepInput
from ers_bridge.radio import Packet
from ers_bridge.vehicles import Behaviour
from support.parts import require
from support.processes import free_port, wait_for
from support.scripted import name_of, serve, snapshot

QUICK_RETRIES = {"connectRetries": 10000, "connectRetryInterval": "20ms"}


def one_car(t):
    return {"a": (t, 0)}


def test_no_bridge(plain):
    run = plain.run(free_port(), connectRetries=1, connectRetryInterval="1ms", status=1)
    assert "cannot connect to the bridge at 127.0.0.1:" in run.output
    assert "Connection refused. Start the bridge, and check bridgeHost and bridgePort" in run.output


def start_mid_replay(plain, processes, **settings):
    """Return a real bridge and a paced simulator that have done some of Bologna together."""
    bridge = processes.replay(require("data") / "bologna", "--duration", 4)
    run = plain.start(bridge.port, config="RealTime", **settings)
    wait_for(lambda: run.traced_steps() >= 3)
    return bridge, run


def test_a_killed_bridge_stops_the_run(plain, processes):
    bridge, run = start_mid_replay(plain, processes)
    bridge.kill()
    assert "lost the bridge at 127.0.0.1:" in run.finish(1).output
    assert "set reconnect = true" in run.output


def test_a_killed_bridge_is_outlasted_if_configured(plain, processes, bologna_poses):
    bridge, run = start_mid_replay(plain, processes, reconnect="true", **QUICK_RETRIES)
    bridge.kill()
    run.process.expect("reconnecting at t=")
    processes.replay(require("data") / "bologna", "--duration", 4, port=bridge.port)
    run.finish()

    assert run.scalar("reconnects") == 1
    assert list(run.stamps.values()) == list(bologna_poses)[:41]
    modules = {}
    for when, step in run.steps.items():
        truth = bologna_poses[run.stamps[when]]
        assert {name: row.pose[0] for name, row in step.items()} == {
            name: pose[0] for name, pose in truth.items()
        }
        assert all(modules.setdefault(name, row.module) == row.module for name, row in step.items())


def test_a_live_node_is_killed_and_restarted(plain, processes):
    processes.node("toy_publisher", vehicles=100)
    bridge = processes.node(wait_for_data=True)
    run = plain.start(bridge.port, config="RealTime", reconnect="true", **QUICK_RETRIES)
    wait_for(lambda: run.traced_steps() >= 3)
    bridge.kill()
    run.process.expect("reconnecting at t=")
    before = run.traced_steps()
    processes.node(port=bridge.port)
    wait_for(lambda: run.traced_steps() >= before + 3)
    run.process.interrupt(status=2)

    assert run.scalar("reconnects") == 1
    assert {len(step) for step in run.steps.values()} == {100}
    assert run.scalar("spawned") == len({name for step in run.steps.values() for name in step})
    assert run.vector("reconnect") == [(pytest.approx(before / 10), 1)]


def test_a_silent_bridge_ends_in_a_time_out(plain, processes):
    bridge, run = start_mid_replay(plain, processes, responseTimeout="3s")
    os.kill(bridge.pid, signal.SIGSTOP)
    assert "has not answered for 3 s" in run.finish(1).output
    bridge.kill()


@contextlib.contextmanager
def bridge_that_is_lost(plain, script, sent=(), *options, **settings):
    """Yields the simulator and the port, once the bridge has gone in the step at 0.3 s."""
    reached = threading.Event()

    def until_lost(t):
        if t == 0.3:
            reached.set()
            wait_for(lambda: "reconnecting" in run.output)
        return script(t)

    with serve(until_lost, packets=sent) as server:
        run = plain.start(server.port, *options, reconnect="true", **(QUICK_RETRIES | settings))
        wait_for(reached.is_set)
    yield run, server.port


def test_reconnecting_brings_the_modules_into_line(plain):
    before = snapshot({"gone": (1, 0), "kept": (2, 0), "rebuilt": (3, 0)})
    after = {"new": (4, 0), "rebuilt": (5, 0), "kept": (6, 0)}
    asked = []

    def restarted(t):
        asked.append(t)
        # A bridge that has just started has heard no publisher yet.
        return StepInput(None) if len(asked) < 4 else snapshot(after, t, types={"rebuilt": "bus"})

    with (
        bridge_that_is_lost(plain, lambda t: before) as (run, port),
        serve(restarted, port=port, until=0.4),
    ):
        run.finish()
    assert asked[:5] == [0.3, 0.3, 0.3, 0.3, 0.4]
    for when in ("0.3", "0.4"):
        assert {name: (row.module, row.pose[0]) for name, row in run.steps[when].items()} == {
            "kept": ("node[1]", 6),
            "new": ("node[3]", 4),
            "rebuilt": ("node[4]", 5),
        }
    assert [run.scalar(name) for name in ("reconnects", "spawned", "despawned")] == [1, 5, 2]


def test_packets_of_a_lost_session_are_not_reported_to_the_next(plain):
    """Both sessions have a packet 1, and the old one is still under way."""
    cars = {"a": (0, 0), "b": (1, 0)}
    old, new = Packet(50_000_000, "a", "", "", b"old"), Packet(250_000_000, "b", "", "", b"new")
    received = []
    lost = bridge_that_is_lost(
        plain, lambda t: cars, [old], "--*.medium.delay=0.3s", packets="true"
    )
    with (
        lost as (run, port),
        serve(lambda t: cars, port=port, until=1, packets=[new], received=received),
    ):
        run.finish()
    assert run.scalar("delivered", "medium") == 2
    assert [(r.payload, r.receiver, r.arrived_ns) for r in received] == [(b"new", "a", 650_000_000)]


def test_a_bridge_that_comes_back_with_another_timestep_is_refused(plain):
    with bridge_that_is_lost(plain, one_car) as (run, port), serve(one_car, port=port, timestep=1):
        assert "Restart it with the same timestep" in run.finish(1).output


def test_reconnecting_gives_up(plain):
    with bridge_that_is_lost(plain, one_car, connectRetries=2) as (run, _):
        assert "could not reconnect: cannot connect" in run.finish(1).output


class Faulty(Behaviour):
    def on_spawn(self):
        raise ValueError("100%s wrong")


def test_the_bridges_error_is_shown_and_not_retried(plain):
    with serve(one_car, behaviours=[name_of(Faulty)]) as server:
        output = plain.run(server.port, reconnect="true", status=1).output
    assert "the bridge ended the session (behaviour)" in output
    assert "100%s wrong" in output
    assert "reconnecting" not in output


@pytest.mark.parametrize("source", ["environment", "file"])
def test_the_token_opens_the_bridge_and_is_written_nowhere(plain, tmp_path, source):
    token = 'sésame "42"'
    (tmp_path / "token").write_text(token + "\n", encoding="utf-8-sig")
    given = {
        "environment": {"env": {"ERS_BRIDGE_TOKEN": token}},
        "file": {"tokenFile": f'"{tmp_path}/token"', "env": {"ERS_BRIDGE_TOKEN": "overridden"}},
    }
    with serve(one_car, token=token, until=0.1) as server:
        run = plain.run(server.port, "--record-eventlog=true", **given[source])
    assert (run.scalar("steps"), run.scalar("posesApplied")) == (2, 2)
    files = [path for path in run.folder.rglob("*") if path.is_file()]
    assert len(files) >= 4
    assert "sésame" not in run.output + "".join(path.read_text("utf-8") for path in files)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "the bridge asks for a token"),
        ({"env": {"ERS_BRIDGE_TOKEN": "guess"}}, "(unauthorized)"),
        ({"env": {"ERS_BRIDGE_TOKEN": "guess\udcff"}}, "the token is not UTF-8"),
        ({"tokenFile": '"absent"'}, "cannot read the token file 'absent': No such file"),
    ],
)
def test_a_token_that_is_missing_or_wrong(plain, given, message):
    with serve(one_car, token="right") as server:
        run = plain.run(server.port, status=1, **given)
    assert message in run.output
    assert "guess" not in run.output
    assert run.steps == {}
