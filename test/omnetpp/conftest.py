import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.parts import ROOT, missing, require
from support.simulator import Simulator

SOURCES = ROOT / "omnetpp"


@pytest.fixture
def plain(processes):
    return Simulator(processes)


@pytest.fixture
def release_veins(processes):
    require("veins")
    return Simulator(processes, "veins", "Radio")


@pytest.fixture
def debug_veins(processes, debug_prefix):
    return Simulator(processes, "veins", "Radio", debug_prefix)


@pytest.fixture(params=["release", "debug"])
def veins(request):
    """A debug build runs the assertions of Veins and OMNeT++."""
    return request.getfixturevalue(f"{request.param}_veins")


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="session")
def install_alone(tmp_path_factory):
    """Builds a copy of omnetpp/ with plain CMake. Only the installation is left, in a new place."""

    def install(*options, env=None):
        folder = tmp_path_factory.mktemp("alone")
        source, build, prefix = folder / "source", folder / "build", folder / "prefix"
        shutil.copytree(SOURCES, source)
        env = os.environ | {"INET_ROOT": "", "SIMU5G_ROOT": ""} | (env or {})
        if ccache := shutil.which("ccache"):
            env |= {"CCACHE_BASEDIR": str(folder), "CCACHE_NOHASHDIR": "1"}
            options += (f"-DCMAKE_CXX_COMPILER_LAUNCHER={ccache}",)
        call("cmake", "-S", source, "-B", build, "-DERS_BRIDGE_WERROR=ON", *options, env=env)
        call("cmake", "--build", build, "--parallel", "2", env=env)
        call("cmake", "--install", build, "--prefix", prefix, env=env)
        shutil.rmtree(source)
        shutil.rmtree(build)
        return prefix.rename(folder / "moved prefix")

    return install


@pytest.fixture(scope="session")
def debug_prefix(install_alone):
    veins = require("veins")
    if not (shutil.which("opp_run_dbg") and Path(veins, "src", "libveins_dbg.so").exists()):
        missing("needs debug builds of OMNeT++ and Veins (make MODE=debug)")
    return install_alone("-DERS_BRIDGE_DEBUG=ON")


@pytest.fixture(scope="session")
def debug_inet_prefix(install_alone):
    inet = require("inet")
    if not (shutil.which("opp_run_dbg") and Path(inet, "src", "libINET_dbg.so").exists()):
        missing("needs debug builds of OMNeT++ and INET (make MODE=debug)")
    return install_alone("-DERS_BRIDGE_DEBUG=ON", env={"INET_ROOT": str(inet), "VEINS_ROOT": ""})


@pytest.fixture
def odd_ids():
    return [
        'say "hi"',
        "it's",
        "a.b[3]",
        "$x ${y",
        "p=1,2;i=x",
        "100%s%n",
        "back\\slash",
        " two words ",
        "車両-7",
        "машина🚗",
        "x" * 255,
    ]
