"""BridgeManager in a real OMNeT++, against the real server."""

import csv
import math
import re
import shutil
import threading
import time

import pytest

from ers_bridge.bags import Bag
from ers_bridge.core import Settings
from ers_bridge.engine import Setup, StepInput
from ers_bridge.protocol import Server
from ers_bridge.recording import Recording
from support.processes import free_port, wait_for
from support.scripted import ScriptedFeed, serve, snapshot


def traffic(t):
    """Awkward digits, an empty world at 0.6 s, and "a" returning after it."""
    step = round(t * 10)
    present = {"a": step != 6, "b": 2 <= step < 5, "c": 4 <= step < 6 or step > 8}
    return {
        name: (math.pi * t - 7 * i, 1e6 / 3 + t * i, 0.1 * i, t / 3 - i, math.e - i)
        for i, name in enumerate(present)
        if present[name]
    }


def poses(step):
    return {name: row.pose for name, row in step.items()}


def mirrored(vehicles):
    return {name: (x, -y, z, -yaw, speed) for name, (x, y, z, yaw, speed) in vehicles.items()}


@pytest.mark.parametrize("packed", ["true", "false"])
def test_modules_are_exactly_the_vehicles_of_each_step(plain, packed):
    with serve(traffic, until=1.0) as server:
        run = plain.run(server.port, packed=packed)
    assert list(run.steps) == [f"{k / 10:g}" for k in range(11)]
    for when, step in run.steps.items():
        assert poses(step) == mirrored(traffic(float(when)))
        assert run.stamps[when] == round(float(when) * 1e9)
    assert [run.steps[when]["a"].module for when in ("0", "0.5", "0.7")] == [
        "node[0]",
        "node[0]",
        "node[3]",
    ]
    names = ["modules", "spawned", "despawned", "steps", "posesApplied", "reconnects"]
    assert [run.scalar(name) for name in names] == [2, 5, 3, 11, 17, 0]
    assert run.scalar("vehicles:max") == 3
    assert run.scalar("spawnTime", "node[3]") == 0.7
    assert run.scalar("bridgeFingerprint") == int(run.bridge_fingerprint[:8], 16)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, (2.5, 3.25, 4.0, -0.5, -1.0)),
        ({"flipY": "false"}, (2.5, -3.25, 4.0, 0.5, -1.0)),
        ({"useZ": "false"}, (2.5, 3.25, 0.0, -0.5, -1.0)),
    ],
)
def test_transform(plain, settings, expected):
    with serve(lambda t: {"a": (691002.5, 5333996.75, 504, 0.5, -1)}, until=0) as server:
        run = plain.run(
            server.port, originX="691km", originY="5334000m", originZ="500m", **settings
        )
    assert poses(run.steps["0"]) == {"a": expected}


def test_steps_are_exact_multiples_after_the_start_time(plain):
    with serve(lambda t: {"a": (t, 0, 0)}, timestep=0.007) as server:
        run = plain.run(server.port, "--sim-time-limit=100007s", startTime="100000s")
    assert list(run.steps) == [f"{100000 + k * 7 / 1000:.12g}" for k in range(1001)]


def test_a_timestep_of_no_whole_nanoseconds_does_not_drift(plain):
    with serve(lambda t: {"a": (t, 0, 0)}, timestep=1 / 30, until=10) as server:
        run = plain.run(server.port)
    assert list(run.stamps.values()) == [round(k * 1e9 / 30) for k in range(301)]


def test_an_id_that_starts_afresh_gets_a_new_module(plain):
    def script(t):
        return StepInput(snapshot({"a": (t, 0, 0)}, t), 0, restarts_all=t == 0.2)

    with serve(script) as server:
        run = plain.run(server.port, "--sim-time-limit=0.3s")
    modules = [step["a"].module for step in run.steps.values()]
    assert modules == ["node[0]", "node[0]", "node[1]", "node[1]"]


def test_steps_before_any_snapshot_have_no_stamp(plain):
    with serve(lambda t: StepInput(None) if t < 0.15 else {"a": (1, 2, 3)}, until=0.2) as server:
        run = plain.run(server.port)
    assert run.stamps == {"0": None, "0.1": None, "0.2": 200_000_000}
    assert [len(step) for step in run.steps.values()] == [0, 0, 1]


def test_statistics_over_time(plain):
    def script(t):
        cars = snapshot({str(k): (k, 0) for k in range(round(t * 10))}, t)
        return StepInput(cars, round(t * 1e9) - 50_000_000, lag_ns=round(t * 2e9))

    with serve(script) as server:
        run = plain.run(server.port, "--sim-time-limit=0.2s")
    assert run.vector("vehicles") == [(0, 0), (0.1, 1), (0.2, 2)]
    assert run.vector("snapshotAge") == [(0, -0.05), (0.1, 0.05), (0.2, 0.15)]
    assert run.vector("lag") == [(0, 0), (0.1, 0.2), (0.2, 0.4)]


def test_a_finished_response_is_applied_if_its_snapshot_is_new(plain):
    with serve(lambda t: {"a": (t, 0, 0)}, until=0.25) as server:
        run = plain.run(server.port)
    assert [step["a"].pose[0] for step in run.steps.values()] == [0, 0.1, 0.2, 0.25]


def test_vehicle_types_pick_module_types(plain, tmp_path):
    (tmp_path / "ned").mkdir()
    (tmp_path / "ned" / "Bus.ned").write_text(
        "module Bus extends ers_bridge.Vehicle { int seats = 50; }"
    )
    scene = snapshot({"a": (0, 0), "b": (1, 1)}, types={"a": "car", "b": "bus.$1"})
    with serve(lambda t: scene, until=0) as server:
        run = plain.run(
            server.port,
            "-n",
            tmp_path / "ned",
            vehicleModuleTypeMap='{"bus.$1": "Bus"}',
            vehicleModuleName='"car"',
        )
    assert [module for module, name in run.results if name == "seats"] == ["car[1]"]
    assert run.steps["0"]["b"].module == "car[1]"


@pytest.mark.parametrize("packed", ["true", "false"])
def test_odd_ids_and_types_stay_text(plain, processes, odd_ids, packed):
    types = dict(zip(odd_ids, reversed(odd_ids), strict=True))
    scene = snapshot(dict.fromkeys(odd_ids, (1, 2)), types=types)
    with serve(lambda t: scene, until=0.1) as server:
        run = plain.run(
            server.port, "--cmdenv-fake-gui=true", "--*.reporter.printVehicles=true", packed=packed
        )
    assert list(run.steps["0.1"]) == odd_ids
    for name, row in run.steps["0.1"].items():
        assert f"joined  {name} at" in run.output
        assert run.results[row.module, "spawnTime"][1] == {
            "vehicleId": name,
            "vehicleType": types[name],
        }
        quoted = name.replace("\\", "\\\\").replace('"', '\\"')
        assert run.results[row.module, "vehicleId"][0] == f'"{quoted}"'

    (results,) = (run.folder / "results").glob("*.sca")
    shutil.copy(results, processes.folder / "odd.sca")
    processes.run("opp_scavetool", "export", "-F", "CSV-R", "-o", "odd.csv", "odd.sca")
    with (processes.folder / "odd.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["attrvalue"] for row in rows if row["attrname"] == "vehicleId"] == odd_ids


def test_control_characters_in_an_id_do_not_reach_the_terminal(plain):
    name = "a\x1b[2J\nb"
    with serve(lambda t: {name: (0, 0)}, until=0) as server:
        run = plain.run(server.port, "--*.reporter.printVehicles=true")
    assert list(run.steps["0"]) == [name]
    assert r"joined  a\x1b[2J\x0ab at" in run.output


@pytest.mark.parametrize("gui", [True, False])
def test_display_strings_are_set_only_for_a_gui(plain, gui):
    options = ["--record-eventlog=true", f"--cmdenv-fake-gui={str(gui).lower()}"]
    options.append("--cmdenv-fake-gui-after-event-probability=1")
    with serve(lambda t: {"a": (100 + 10 * t, 20)}, until=0.2) as server:
        run = plain.run(server.port, *options)
    (log,) = (run.folder / "results").glob("*.elog")
    shown = set(re.findall(r"p=([-\d.]+),([-\d.]+)", log.read_text()))
    assert {(float(x), float(y)) for x, y in shown} == (
        {(100, -20), (101, -20), (102, -20)} if gui else set()
    )


def test_the_real_time_example_tells_what_happens(plain):
    with serve(traffic, until=1.0) as server:
        run = plain.run(server.port, config="RealTime")
    for line in [
        "t=0.20 s  joined  b at (-6.4, -333333.5), node[1]",
        "t=0.50 s  left    b at (-5.7, -333333.7), node[1]",
        "t=1.00 s  moving  2 vehicles: a at (3.1, -333333.3), c at (-10.9, -333335.3)",
        "steps: 11\njoined: 5\nleft: 3\nmodules at the end: 2\nposes applied: 17\n",
        f"bridge fingerprint: {run.bridge_fingerprint}",
    ]:
        assert line in run.output


def test_the_fingerprint_of_omnetpp_covers_the_poses(plain):
    fingerprints = []
    for y in (0, 0, 1e-9):
        with serve(lambda t, y=y: {"a": (t, y)}, until=0.3) as server:
            fingerprints.append(plain.run(server.port, "--fingerprint=0000-0000").fingerprint)
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]


def test_the_seed_set_reaches_the_bridge(plain):
    seeds = []

    def open_feed(run):
        seeds.append(run.seed)
        return ScriptedFeed(lambda t: {}, (), 0, [])

    with Server(Setup(open_feed, Settings(seed=99, port=0))) as server:
        plain.run(server.port, "--seed-set=17")
        plain.run(server.port)
    assert seeds == [17, 0]


def test_it_waits_for_a_bridge_that_starts_later(plain):
    port = free_port()
    run = plain.start(port, connectRetryInterval="50ms", connectRetries=10000)
    run.process.expect("waiting for the bridge at t=0 s: cannot connect")
    with serve(traffic, until=0.2, port=port):
        assert run.finish().scalar("steps") == 3


@pytest.fixture
def held_bridge():
    """A bridge that holds back its step at 0.2 s, as follow and lockstep do, until released."""
    released = threading.Event()

    class Held(ScriptedFeed):
        def step(self, time_ns, commands):
            while time_ns == 200_000_000 and not released.is_set():
                self.run.waiting("the publisher is slow")
                time.sleep(0.02)
            return super().step(time_ns, commands)

    with Server(
        Setup(lambda run: Held(traffic, (), 0.3, []).open(run), Settings(port=0))
    ) as server:
        yield server.port, released
        released.set()


def test_a_bridge_that_says_it_is_waiting_does_not_time_out(plain, held_bridge):
    port, released = held_bridge
    run = plain.start(port, responseTimeout="2s")
    # The manager passes the reason on after 3 s, which is past the time-out.
    run.process.expect("waiting for the bridge at t=0.2 s: the publisher is slow")
    released.set()
    assert run.finish().scalar("steps") == 4


def test_ctrl_c_ends_an_endless_wait_and_keeps_the_results(plain, held_bridge):
    run = plain.start(held_bridge[0])
    wait_for(lambda: run.traced_steps() == 2)
    assert "Error" not in run.process.interrupt(status=2)
    assert run.scalar("steps") == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"vehicleModuleType": '"Nope"'}, "vehicleModuleType names the module type 'Nope'"),
        ({"vehicleModuleTypeMap": '{"bus": "Nope"}'}, "vehicleModuleTypeMap names"),
        ({"vehicleModuleTypeMap": '{"bus": 3}'}, "must map text to text"),
        ({"vehicleModuleTypeMap": "[1]"}, "must map text to text"),
        ({"vehicleModuleType": '"ers_bridge.RangeMedium"'}, "implements IBridgeMobility"),
        ({"vehicleModuleName": '"my,cars"'}, "vehicleModuleName must be a NED name"),
        ({"poseTraceFile": '"/dev/full"'}, "No space left on device"),
        ({"poseTraceFile": '"/dev/null/trace.csv"'}, "Cannot write the pose trace"),
        ({"startTime": "-1s"}, "startTime must be between"),
        ({"responseTimeout": "0s"}, "time-out must be above 0"),
        ({"connectRetries": -1}, "must not be negative"),
        ({"originX": "nan m"}, "must be finite"),
    ],
)
def test_a_wrong_setting_is_named(plain, settings, message):
    with serve(traffic, until=0) as server:
        assert message in plain.run(server.port, status=1, **settings).output


def test_a_clock_coarser_than_the_bridges_is_refused(plain):
    run = plain.run(free_port(), "--simtime-resolution=ms", status=1)
    assert "Set simtime-resolution to ns or finer" in run.output


def test_the_runs_of_a_campaign_are_named_by_their_number(plain, tmp_path):
    with serve(lambda t: {"a": ()}, until=0, record=tmp_path / "loss0.1") as server:
        for number in (2, 0):
            plain.run(server.port, "--repeat=3", "-r", number)
    seeds = {path.name: Recording(Bag(path)).seed for path in tmp_path.glob("loss*")}
    assert seeds == {"loss0.1.Unpaced-0": 0, "loss0.1.Unpaced-2": 2}


def test_a_run_that_sent_nothing_says_so(plain):
    with serve(
        lambda t: {"a": ()}, until=2, behaviours=["ers_bridge.vehicles:AwarenessBeacon"]
    ) as server:
        output = plain.run(server.port).output
    assert re.search(r"none of the \d packets offered were sent.*packets = true", output)
