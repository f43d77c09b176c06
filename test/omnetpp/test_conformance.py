"""One suite for all radios, and for the example of a user's own."""

import subprocess

import pytest

from ers_bridge.conformance._suite import conformance
from support.frameworks import radio_of
from support.parts import ROOT, require


def failures(**radio):
    found = dict(conformance({f"radio.{key}": value for key, value in radio.items()}))
    assert len(found) == 6
    return {name: why for name, why in found.items() if why}


@pytest.mark.quick
@pytest.mark.parametrize("model", ["ideal", "80211p", "ltev2x"])
def test_a_built_in_radio_conforms(model):
    assert failures(model=model) == {}


@pytest.mark.parametrize("model", ["veins", "inet", "simu5g"])
def test_a_framework_conforms(model):
    assert failures(**radio_of(model)) == {}


@pytest.mark.parametrize("mode", ["aodv", "ap"])
def test_wifi_conforms(mode):
    assert failures(**radio_of("inet"), mode=mode) == {}


@pytest.mark.parametrize(
    ("right", "wrong", "failing"),
    [
        ("", "", None),
        ("rangeM = 300", "rangeM = 1e5", "two cars, near and far"),
        ("nowNs + stackDelayNs_ + 1", "untilNs", "exact timing at two timesteps"),
        ("nowNs + latencyNs", "nowNs + latencyNs + getpid()", "the same seed twice"),
    ],
)
def test_a_users_simulator_conforms_and_a_faulty_one_does_not(
    processes, tmp_path, right, wrong, failing
):
    example = ROOT / "omnetpp/examples/own_simulator"
    source = (example / "own_simulator.cc").read_text()
    (tmp_path / "own_simulator.cc").write_text(
        "#include <unistd.h>\n" + source.replace(right, wrong)
    )
    (tmp_path / "CMakeLists.txt").write_text((example / "CMakeLists.txt").read_text())
    options = [f"-Ders_bridge_DIR={require('ros')}/share/ers_bridge/cmake"]
    for arguments in (
        ["-B", "build", *options, "-DCMAKE_CXX_FLAGS=-Wall -Werror"],
        ["--build", "build"],
    ):
        subprocess.run(["cmake", *arguments], cwd=tmp_path, check=True)
    command = "conform", "--radio", "external", "--set", "radio.command=build/own_simulator"
    output = processes.cli(*command, status=int(bool(failing)))
    assert f"FAILED  {failing}" in output if failing else output.count("ok  ") == 6
