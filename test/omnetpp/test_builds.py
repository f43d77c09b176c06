"""The ways to build and start the C++ side outside this checkout."""

import os
import re
from pathlib import Path

import pytest

from support.parts import ROOT, require
from support.scripted import serve


def two_cars(t):
    return {"a": (30 * t, 40 * t)} | ({"b": (10 * t, 0)} if t < 0.25 else {})


def test_without_omnetpp_the_client_and_the_sources_are_installed(install_alone, processes):
    folders = os.environ["PATH"].split(os.pathsep)
    path = [folder for folder in folders if not Path(folder, "opp_run").exists()]
    prefix = install_alone(env={"PATH": os.pathsep.join(path)})

    assert [file.name for file in prefix.glob("lib/ers_bridge/*")] == ["step_client"]
    assert (prefix / "share/ers_bridge/omnetpp/veins/Scenario.ned").exists()
    with serve(two_cars, until=0.1) as server:
        client = prefix / "lib/ers_bridge/step_client"
        output = processes.run(client, "--port", server.port, env={"LD_LIBRARY_PATH": ""})
    assert "0.100000000,100000000,a,3,4,0,0,0" in output


def test_without_veins_the_plain_example_runs_after_a_move(install_alone, processes, tmp_path):
    require("omnetpp")
    prefix = install_alone(env={"VEINS_ROOT": ""})
    assert not list(prefix.glob("lib/*veins*"))
    (tmp_path / "link").symlink_to(prefix / "lib/ers_bridge/run_omnetpp")
    example = prefix / "share/ers_bridge/omnetpp/examples/plain/omnetpp.ini"
    with serve(two_cars, until=0.3) as server:
        output = processes.run(
            *(tmp_path / "link", "-u", "Cmdenv", "-f", example, "-c", "Unpaced"),
            f"--*.manager.bridgePort={server.port}",
            env={"LD_LIBRARY_PATH": ""},
        )
    assert "poses applied: 7" in output
    assert (tmp_path / "results" / "Unpaced-#0.sca").exists()
    assert not list(prefix.rglob("results"))


def test_ros2_run_starts_the_wrapper(processes):
    require("omnetpp", "launch")
    example = require("ros") / "share/ers_bridge/omnetpp/examples/plain/omnetpp.ini"
    with serve(two_cars, until=0.3) as server:
        output = processes.run(
            *("ros2", "run", "ers_bridge", "run_omnetpp", "-u", "Cmdenv", "-f", example),
            *("-c", "Unpaced", f"--*.manager.bridgePort={server.port}"),
        )
    assert "poses applied: 7" in output


@pytest.mark.parametrize("built_by", ["colcon", "cmake"])
def test_the_client_is_a_cmake_target(built_by, install_alone, processes, tmp_path):
    prefix = require("ros") if built_by == "colcon" else install_alone(env={"VEINS_ROOT": ""})
    manual = (ROOT / "docs/guides/omnetpp.md").read_text()
    for name, language in (("CMakeLists.txt", "cmake"), ("main.cc", "cpp")):
        blocks = re.findall(rf"```{language}\n(.*?)```", manual, re.DOTALL)
        (tmp_path / name).write_text(next(one for one in blocks if "client" in one))
    with serve(two_cars, until=0.1) as server:
        (tmp_path / "main.cc").write_text(
            (tmp_path / "main.cc").read_text().replace("6666", str(server.port))
        )
        processes.run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
        processes.run("cmake", "--build", "build")
        assert processes.run("build/mine") == "2 vehicles\n"
