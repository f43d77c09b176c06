"""Users' own modules, built with the very commands of the manual."""

import re
import shutil
from pathlib import Path

import pytest

from support.parts import ROOT, require
from support.scripted import serve

HERE = Path(__file__).parent


def installed(example):
    return require("omnetpp", "ros") / "share/ers_bridge/omnetpp/examples" / example


def follow(processes, page, server, *options, status=0):
    """Run a page's commands in the test's folder. The last one gets the options."""
    manual = (ROOT / "docs/guides" / page).read_text()
    commands = re.search(r"```sh\n(opp_makemake .*?)\n```", manual, re.DOTALL)[1]
    return processes.run(
        *("sh", "-ec", f'{commands} "$@"', "sh", f"--*.manager.bridgePort={server.port}", *options),
        env={"PREFIX": str(require("ros")), "LD_LIBRARY_PATH": ""},
        status=status,
    )


def test_the_example_with_its_own_mobility(processes, tmp_path):
    def script(t):
        return {"a": (30 * t, 40 * t)} | ({"b": (10 * t, 0)} if t < 0.25 else {})

    shutil.copytree(installed("own_project"), tmp_path, dirs_exist_ok=True)
    with serve(script, until=1.0) as server:
        follow(processes, "omnetpp.md", server)
    scalars = (tmp_path / "results" / "General-#0.sca").read_text()
    distances = dict(re.findall(r"scalar Town.(\S+).odometer distance (\S+)", scalars))
    assert {module: float(value) for module, value in distances.items()} == pytest.approx(
        {"node[0]": 50, "node[1]": 2}  # the second was finished when it left
    )


def test_what_a_module_beside_the_manager_sees(processes, tmp_path):
    def script(t):
        return {"b" if t == 0.2 else "a": (10 * t, 0, 0, 0, 0, 0.5)}

    require("omnetpp")
    shutil.copytree(HERE / "witness", tmp_path, dirs_exist_ok=True)
    (tmp_path / "omnetpp.ini").write_text("[General]\nnetwork = Watched\ncheck-signals = true\n")
    with serve(script, until=0.2) as server:
        output = follow(processes, "omnetpp.md", server)
        deleted = follow(processes, "omnetpp.md", server, "--**.deletes=true", status=1)
    assert re.findall(r"^witness (.*)", output, re.MULTILINE) == [
        "0 bridgePose a -0.5",
        "0 bridgeVehicleAdded node[0]",
        "0 bridgeStep 1",
        "0.1 bridgePose a -0.5",
        "0.1 bridgeStep 1",
        "0.1 sees a 1",
        "0.2 bridgeVehicleRemoved node[0]",
        "0.2 bridgePose b -0.5",
        "0.2 bridgeVehicleAdded node[1]",
        "0.2 bridgeStep 1",
    ]
    assert "The module of vehicle 'a' was deleted by another module" in deleted


def test_a_veins_application(processes, tmp_path):
    require("veins")
    shutil.copytree(HERE / "own_application", tmp_path, dirs_exist_ok=True)
    for name in ("omnetpp.ini", "radio.xml"):
        shutil.copy(installed("veins") / name, tmp_path)
    cars = {"a.b[1]": (10, 0, 0, 0.5, -1), "c": (20, 30, 0, -2, 7)}
    with serve(lambda t: cars, until=0.3) as server:
        output = follow(processes, "veins.md", server)
        stopped = follow(processes, "veins.md", server, "--**.sendsCommand=true", status=1)
    assert re.search(r"\(MyApp\)Scenario.node\[\d\].appl has sent a TraCI command", stopped)
    assert set(re.findall(r"^heard (.*)", output, re.MULTILINE)) == {
        "id=a.b[1] speed=-1 heading=0.5 road=ros brakes=0 traci=0 curSpeed=0 x=510 senderY=3470",
        "id=c speed=7 heading=-2 road=ros brakes=0 traci=0 curSpeed=0 x=520 senderY=3500",
    }
