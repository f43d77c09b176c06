"""The programs that the docs of the release 2be77c2 show still give what those docs said.

Each folder of PROGRAMS has the blocks of one page, word for word. The tests supply the inputs that
a page only names, and fill in where it has `...`.
"""

import ast
import csv
import gzip
import importlib.util
import json
import math
import re
import runpy
import shlex
import shutil
import sys

import pytest

from ers_bridge import study
from ers_bridge.bags import BagWriter
from ers_bridge.core import POSE_ARRAY_TYPE, write_poses
from ers_bridge.protocol import StepClient
from support import scripted, sources
from support.parts import STORED, missing, require
from support.processes import ERS_BRIDGE, wait_for
from support.scenarios import write_trace

PROGRAMS = STORED / "2be77c2/programs"
TIMES = [step / 10 for step in range(21)]

MY_APP = """
from ers_bridge.vehicles import Behaviour

class Hazard(Behaviour):
    def __init__(self, radius_m=1):
        self.radius_m = radius_m

    def on_spawn(self):
        self.record("radius_m", self.radius_m)

class Warner(Behaviour):
    def on_spawn(self):
        self.send_packet(b"warning")
"""

slow = pytest.mark.slow


def program(name):
    return (PROGRAMS / name).read_text("utf-8")


def commands(name, start=""):
    """Return the words of each line of a block that starts so."""
    lines = program(name).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line.startswith(start)]


def arguments(name, command=""):
    """Return the arguments of each ers-bridge command in a block."""
    return [words[1:] for words in commands(name, f"ers-bridge {command}")]


def copy(folder, *names):
    for name in names:
        shutil.copy(PROGRAMS / name, folder)


def summary(folder):
    return json.loads((folder / "summary.json").read_text("utf-8"))


def table(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def first_step(port):
    with StepClient(port=port) as client:
        return {vehicle["id"]: vehicle for vehicle in client.step(0)["vehicles"]}


@pytest.fixture
def folder(tmp_path):
    """A reader's folder, with the files that the pages name."""
    # In drive.mcap, `a` slows from 9 to 5 m/s at 1 s, and `b` stands 50 m ahead of its start.
    with BagWriter(tmp_path / "bag") as bag:
        for time in TIMES:
            x, speed = (9 * time, 9) if time < 1 else (4 + 5 * time, 5)
            poses = scripted.snapshot({"a": (x, 0, 0, 0, speed), "b": (50, 0)}, 100 + time)
            odometry = sources.odometry(100 + time, (time, 0, 0), frame="odom")
            bag.write("/vehicle_poses", POSE_ARRAY_TYPE, poses.stamp_ns, write_poses(poses))
            bag.write("/odom", sources.ODOMETRY, poses.stamp_ns, sources.serialized(odometry))
    for name in ("drive.mcap", "a.mcap", "robots.mcap"):
        shutil.copy(tmp_path / "bag/bag.mcap", tmp_path / name)

    # In the town, eight cars drive east at 10 m/s for 7 s, 20 m apart.
    steps = "".join(
        f'<timestep time="{step / 10}">'
        + "".join(
            f'<vehicle id="car{car}" x="{20 * car + step}" y="0" angle="90" speed="10"/>'
            for car in range(8)
        )
        + "</timestep>"
        for step in range(71)
    )
    for name in ("town.fcd.xml.gz", "town.xml.gz"):
        (tmp_path / name).write_bytes(gzip.compress(f"<fcd-export>{steps}</fcd-export>".encode()))
    shutil.copy(STORED / "2be77c2/town.poly.xml", tmp_path)
    (tmp_path / "my_app.py").write_text(MY_APP)
    return tmp_path


@slow
def test_the_tutorial(processes, tmp_path):
    shutil.copytree(PROGRAMS / "tutorial", tmp_path, dirs_exist_ok=True)
    (tmp_path / "road.csv").write_text(processes.run(sys.executable, "make_trace.py"))
    for name in ("first", "weak", "works"):
        processes.cli(*arguments(f"tutorial/{name}.sh")[0])
    assert summary(tmp_path / "weak")["pdr"] < 0.6 * summary(tmp_path / "first")["pdr"]
    assert {row["name"] for row in table(tmp_path / "works/metrics.csv")} == {"warned_at_m"}


@slow
def test_the_preset_gives_the_tutorials_figures(processes, tmp_path):
    """All but the age, whose definition was wrong."""
    shutil.copytree(PROGRAMS / "tutorial", tmp_path, dirs_exist_ok=True)
    (tmp_path / "road.csv").write_text(processes.run(sys.executable, "make_trace.py"))
    first = processes.cli(*arguments("tutorial/first.sh")[0], "--set", "radio.preset=sepulcre2022")
    for line in program("tutorial/first.txt").splitlines():
        name, figures = line[:16].strip(), line[16:]
        if name in ("vehicles", "packets", "delivery", "latency", "busy ratio"):
            assert figures in first

    with (tmp_path / "works.yaml").open("a") as works:
        works.write("radio: {preset: sepulcre2022}\n")
    assert processes.run(sys.executable, "compare.py") == program("tutorial/compare.txt")


@pytest.mark.parametrize("name", ["lamp", "handover"])
def test_the_kernel(name, capsys):
    runpy.run_path(str(PROGRAMS / f"events/{name}.py"))
    assert capsys.readouterr().out == program(f"events/{name}.txt")


@slow
def test_a_behaviour_warns_and_repeats_it_once(processes, folder):
    copy(folder, "behaviours/warnings_app.py")
    (words,) = arguments("behaviours/commands.sh")
    first, second = re.findall(r"([\d.]+) s: b hears that a brakes", processes.cli(*words))[:2]
    assert 1 < float(first) < 1.11
    assert 1.25 < float(second) < 1.26


@slow
def test_scenarios(processes, folder):
    copy(folder, "scenario/study.yaml", "scenario/from_python.py")
    found = []
    for words in arguments("scenario/commands.sh"):
        processes.cli(*words)
        found.append(summary(folder / "out"))
        shutil.rmtree(folder / "out")
    beacons, ideal, merged = found
    assert (beacons["radio"], beacons["packets"]["offered"]) == ("80211p", pytest.approx(40, abs=2))
    assert (ideal["radio"], ideal["seed"], ideal["metrics"]["radius_m"]["count"]) == ("ideal", 3, 2)
    assert (merged["vehicles"], merged["duration_s"]) == (10, 30)
    assert 2 <= merged["equipped_vehicles"] < 10
    assert merged["metrics"]["radius_m"] == {"count": 1, "mean": 300, "min": 300, "max": 300}
    assert f"{merged['pdr']} [" in processes.run(sys.executable, "from_python.py")


@slow
def test_a_sweep_lists_its_runs(processes, folder):
    copy(folder, "sweep/study.yaml")
    dry_run, _ = arguments("sweep/commands.sh", "sweep")
    assert len(set(re.findall("^seed=.*", processes.cli(*dry_run), re.M))) == 18


@slow
def test_a_sweep_of_cases_with_its_figures_and_tables(processes, folder):
    (folder / "study.yaml").write_text("sources: [drive.mcap]\n" + program("sweep/cases.yaml"))
    _, sweep, plot = arguments("sweep/commands.sh")
    processes.cli(*sweep)
    runs = table(folder / "out/runs.csv")
    assert [(row["case"], row["status"]) for row in runs] == [("wifi", "ok"), ("disc", "ok")]
    processes.cli(*plot)
    assert (folder / "out/report.html").is_file()
    assert (folder / "out/figures/delivery.pdf").is_file()
    if not importlib.util.find_spec("pandas"):
        missing("needs pandas")
    output = processes.run(
        sys.executable, "-c", program("sweep/from_python.py") + "print(*delivery)"
    )
    assert "case from_m to_m runs pdr ci_low ci_high" in output


@slow
def test_etsis_messages(folder):
    copy(folder, "its/scenario.yaml")
    study.run(folder / "scenario.yaml", folder / "out")
    denm = table(folder / "out/denm.csv")[-1]
    assert (denm["origin"], float(denm["share"])) == ("car7", 1)
    assert float(denm["raised_s"]) == pytest.approx(5, abs=0.1)
    assert summary(folder / "out")["awareness"] > 0.9
    assert (folder / "out/sent.pcap").stat().st_size > 1000


def test_a_service_raises_an_event_when_it_stands(tmp_path):
    driver = runpy.run_path(str(PROGRAMS / "its/driver.py"))["Driver"]
    trace = write_trace(
        tmp_path / "a.csv", lambda time: {"a": (9 * min(time, 1), 0), "b": (99, 0)}, TIMES
    )
    behaviours = {"denm": {"use": "ers_bridge.its:DenmService"}, "own": {"use": driver}}
    results = study.run({"sources": [trace], "behaviours": behaviours})
    assert list(results.metrics["value"]) == [pytest.approx(90, abs=0.02)]


def test_a_format_of_ones_own(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(PROGRAMS / "formats")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (path := tmp_path / "log").write_text(
        '{"car": "a", "t": 0, "p": [0, 0]}\n{"car": "a", "t": 500, "p": [4, 0]}\n'
    )
    assert sources.replayed(path, 0.5, format="my_format:rows") == [{"a": (4, 0, 0, 0, 8, 0)}]
    del sys.modules["my_format"]


@slow
def test_traces_with_their_flags(processes, folder):
    rows = (f"{frame},a,0,{frame},0" for frame in range(50))
    (folder / "tracks.csv").write_text("\n".join(["frame,id,x,y,hdg", *rows]))
    (folder / "taxis.txt").write_text("7,0,11.0,48.0\n7,1,11.0,48.0001\n7,2,11.0,48.0002\n")
    lines = arguments("formats/sumo.sh") + arguments("formats/tables.sh", "replay")
    servers = [processes.start(*ERS_BRIDGE, *words, "--port", 0) for words in lines]
    town, tracks, taxis = (first_step(server.port) for server in servers)
    assert town["car1"]["x"] == pytest.approx(17.5)
    assert (tracks["a"]["speed_mps"], tracks["a"]["yaw"]) == pytest.approx((25, math.pi / 2))
    assert taxis["7"]["speed_mps"] == pytest.approx(11.1, abs=0.1)


@slow
def test_a_gpx_track(processes, tmp_path):
    points = "".join(
        f'<trkpt lat="48.000{second}" lon="11"><time>2024-01-01T00:00:0{second}Z</time></trkpt>'
        for second in range(3)
    )
    (tmp_path / "drive.gpx").write_text(f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>")
    info, _ = (processes.cli(*words) for words in arguments("formats/gpx.sh"))
    assert re.search(r"duration +2\.000 s", info)
    assert summary(tmp_path / "out")["vehicles"] == 1


@slow
def test_bags_of_odometry_and_tf(processes, tmp_path):
    def odometry(x):
        return [sources.odometry(100 + time, (x + time, 0, 0), frame="odom") for time in TIMES]

    def tf(child):
        return [sources.transforms(100 + time, ("map", child, (3, time, 0), 0)) for time in TIMES]

    topics = {"/a/odom": odometry(0), "/b/odom": odometry(2), "/tf": tf("car_7")}
    sources.write_bag(tmp_path / "my_bag", topics)
    lines = [arguments(f"sources/{name}.sh")[0] for name in ("odometry", "start_poses", "tf")]
    servers = [processes.start(*ERS_BRIDGE, *words, "--port", 0) for words in lines]
    plain, placed, frames = (first_step(server.port) for server in servers)
    assert (plain["a"]["x"], plain["b"]["x"]) == (0, 2)
    assert (placed["b"]["x"], placed["b"]["y"]) == pytest.approx((10, 7), abs=0.01)
    assert frames["7"]["x"] == 3


@slow
def test_info_convert_replay_and_a_client(processes, folder, capsys):
    files = {"SOURCE": "town.xml.gz", "OUTPUT": "converted"}
    info, replay, convert, _ = (
        [files.get(word, word) for word in words] for words in arguments("replay/commands.sh")
    )
    output = processes.cli(*info)
    assert "vehicles  8 in all, 8 at most at once" in output
    assert "*.manager.originX = -50m" in output
    processes.cli(*convert)
    assert sources.replayed(folder / "converted", 1)[0]["car0"].x == 10
    port = processes.start(*ERS_BRIDGE, *replay, "--port", 0).port
    exec(program("parameters/client.py").replace("6666", str(port)), {})
    *steps, fingerprint = capsys.readouterr().out.splitlines()
    assert [ast.literal_eval(step)[0]["x"] for step in steps] == list(range(10))
    assert re.fullmatch("[0-9a-f]{16}", fingerprint)


@slow
def test_golden_files(processes, folder):
    update, check = arguments("recording/golden.sh")
    processes.cli(*update)
    processes.cli(*check)
    (folder / "my_app.py").write_text(MY_APP.replace('b"warning"', 'b"another warning"'))
    assert "vehicle 'a' has other events or packets" in processes.cli(*check, status=1)


@slow
def test_the_pytest_plugin(processes, folder):
    conftest, test = program("recording/with_pytest.py").split("\n\n")
    (folder / "conftest.py").write_text(conftest)
    (folder / "test_drive.py").write_text(test)
    run_tests = (sys.executable, "-m", "pytest", "test_drive.py")
    alone = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
    assert "1 passed" in processes.run(*run_tests, "--update-golden", env=alone)
    assert "1 passed" in processes.run(*run_tests, env=alone)


@slow
def test_a_live_run_is_replayed_verified_and_reported(processes, tmp_path):
    def fingerprint(port):
        with StepClient(port=port) as client:
            for step in range(5):
                client.step(step / 10)
            return client.finish()["fingerprint"]

    require("launch")
    launch, replay, verify = commands("recording/live.sh")
    processes.node("toy_publisher")
    live = fingerprint(processes.start(*launch, "port:=0", "wait_for_data:=true").port)
    assert fingerprint(processes.start(*replay, "--port", 0).port) == live
    assert live in processes.run(*verify)
    for words in commands("report/commands.sh"):
        processes.run(*words)
    assert all(live in (tmp_path / name).read_text("utf-8") for name in ("run.html", "page.html"))


@slow
def test_the_tutorials_live_nodes(processes, tmp_path):
    require("launch")
    copy(tmp_path, "tutorial/roadworks.py", "tutorial/live.yaml")
    script = program("tutorial/live.sh").replace("bridge.launch.py", "bridge.launch.py port:=0")
    processes.run("bash", "-ec", script)
    packets = summary(tmp_path / "live")["packets"]
    assert (packets["sent"], packets["delivered"] > 10) == (6, True)


@slow
def test_the_toy_publisher_in_lockstep(processes):
    require("launch")
    publisher, launch = commands("time/lockstep.sh")
    processes.start(*publisher[:-1])  # without the &
    with StepClient(port=processes.start(*launch, "port:=0").port) as client:
        responses = [client.step(step / 10) for step in range(5)]
    assert [(len(found["vehicles"]), found["age"]) for found in responses] == [(10, 0)] * 5


@slow
@pytest.mark.parametrize("file", ["bridge.launch.py", "replay.launch.py"])
def test_the_launch_files_take_every_argument_that_was_shown(processes, file):
    require("launch")
    scripts = "".join(path.read_text("utf-8") for path in PROGRAMS.glob("*/*.sh"))
    lines = re.findall(rf"ros2 launch ers_bridge {file}(.*)", scripts.replace("\\\n", ""))
    shown = set(re.findall(r"(\w+):=", " ".join(lines)))
    output = processes.run("ros2", "launch", "ers_bridge", file, "--show-args")
    assert len(shown) >= 3
    assert shown - set(re.findall(r"'(\w+)':", output)) == set()


NODE = """
import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from ers_bridge.msg import VehiclePose, VehiclePoseArray

def publish_poses(time_ns):
    message = VehiclePoseArray(vehicles=[VehiclePose(id="car0"), VehiclePose(id="car1", x=9.0)])
    message.header.stamp = Time(nanoseconds=time_ns).to_msg()
    poses.publish(message)
    return time_ns

def advertise(node):
    kept = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    return node.create_publisher(VehiclePoseArray, "/vehicle_poses", kept)
"""


@slow
def test_a_node_in_lockstep_hears_its_packets(processes, tmp_path):
    require("ros")
    fill = "publish_poses(time_ns); print([(r.receiver, r.channel) for r in receptions])"
    code = (
        f"{NODE}\nrclpy.init()\nnode = rclpy.create_node('cacc')\nposes = advertise(node)\n"
        f"{program('packets/lockstep_radio.py').replace('...', fill)}\nrclpy.spin(node)"
    )
    node = processes.start(sys.executable, "-c", code)
    (tmp_path / "study.yaml").write_text("duration_s: 1\nbehaviours: {}")
    bridge = processes.node(
        scenario="study.yaml", results="out", time_mode="lockstep", lockstep_nodes=["cacc"]
    )
    bridge.finish()
    assert node.output.count("[('car1', 'cacc')]") >= 8
    assert summary(tmp_path / "out")["pdr"] > 0.9


@slow
def test_a_driver_steps_a_simulator(processes):
    require("ros")
    code = (
        program("time/driver.py")
        .replace("    ...", "    return publish_poses(next(stamps))")
        .replace("LockstepDriver(node", "poses = advertise(node)\nLockstepDriver(node")
    )
    stamps = "stamps = iter(range(10**9, 10**12, 50_000_000))"
    processes.start(sys.executable, "-c", f"{NODE}\n{stamps}\n{code}")
    with StepClient(
        port=processes.node(time_mode="lockstep", step_topic="ers/step").port
    ) as client:
        found = [client.step(step / 10)["stamp_ns"] for step in range(5)]
    assert [stamp - found[1] for stamp in found[1:]] == [step * 10**8 for step in range(4)]


@slow
def test_a_burst_of_packets_arrives_whole(processes):
    require("ros")
    from ers_bridge.msg import Packet, Reception
    from support.peer import Peer, poses

    processes.node(radio="ideal")
    heard = []
    with Peer() as peer:
        names = {"node": peer.node, "Packet": Packet, "Reception": Reception}
        exec(program("packets/qos.py"), names := names | {"on_reception": heard.append})
        publisher, vehicles = names["publisher"], peer.publisher()
        wait_for(publisher.get_subscription_count, "the bridge")

        def is_carried():
            vehicles.publish(poses({"car0": 0, "car1": 9}))
            publisher.publish(Packet(sender="car0", channel="trial"))
            return heard

        wait_for(is_carried, "a first reception")
        for number in range(200):
            publisher.publish(Packet(sender="car0", channel="burst", payload=[number]))
        wait_for(lambda: sum(reception.channel == "burst" for reception in heard) == 200, "all")
    burst = [reception.payload[0] for reception in heard if reception.channel == "burst"]
    assert burst == list(range(200))


@slow
def test_the_plain_example_of_omnetpp(processes, folder):
    prefix = require("omnetpp", "ros")
    port = processes.replay("drive.mcap").port
    script = f"{program('omnetpp/plain.sh').strip()} '--*.manager.bridgePort={port}'"
    output = processes.run("bash", "-ec", script, env={"PREFIX": str(prefix)})
    assert re.findall(r"joined +\W?(\w)", output) == ["a", "b"]


@slow
@pytest.mark.parametrize("radio", ["veins", "inet"])
def test_a_framework_as_the_radio(processes, folder, radio):
    require(radio)
    for words in arguments(f"{radio}/quick_start.sh", "run"):
        processes.cli(*words, patience=900)  # the first run builds the modules
        found = summary(folder / "out")
        assert (found["radio"], found["pdr"] > 0.8) == (radio, True)
        assert (folder / "out/omnetpp").is_dir()
        shutil.rmtree(folder / "out")


@slow
@pytest.mark.parametrize(
    ("radio", "name", "head", "cell"),
    [
        ("inet", "inet/access_points.yaml", "sources: [drive.mcap]\n", "hall"),
        ("simu5g", "simu5g/scenario.yaml", "", "west"),
    ],
    ids=["inet", "simu5g"],
)
def test_a_network_with_base_stations(folder, radio, name, head, cell):
    require(radio)
    (folder / "study.yaml").write_text(head + program(name))
    results = study.run(folder / "study.yaml", folder / "out")
    assert results.summary["uplink_mbps"] > 0
    assert ("a", cell) in [(row["vehicle"], row["cell"]) for row in table(folder / "out/cells.csv")]
