import json
import re

import pytest

from ers_bridge.simulators import Install
from support.parts import ROOT, find, require
from support.sources import replayed

pytestmark = pytest.mark.slow


def demo(processes, *arguments):
    require("ros")
    return processes.run("python", ROOT / "examples/demo.py", *arguments)


def platoon(processes, *arguments):
    found = re.findall(r"^([a-z ]+): ([\d.]+)", demo(processes, *arguments), re.M)
    return {name: float(value) for name, value in found}


def test_vehicles_join_move_and_leave_and_it_ends_in_a_radio_result(processes, tmp_path):
    output = demo(processes)
    assert "8.0 of 8 s" in output
    assert output.count("\n") < 30
    assert ("stepped by OMNeT++" in output) == bool(find("omnetpp"))
    assert ("the probe stands in" in output) != bool(find("omnetpp"))
    snapshots = replayed(tmp_path / "demo-results/drive")
    first, last = snapshots[0], snapshots[-1]
    assert len(first) == len(last) == 10
    assert first.keys() != last.keys()
    assert all(first[name] != last[name] for name in first.keys() & last.keys())
    summary = json.loads((tmp_path / "demo-results/summary.json").read_text())
    assert (summary["pdr"] > 0.5, summary["warnings"]) == (True, [])
    assert summary["vehicles"] > 10
    assert output.endswith(f"Open {tmp_path}/demo-results/report.html\n")


@pytest.mark.parametrize("flag", ["--platoon", "--veins"])
def test_the_platoon_repeats_exactly_and_needs_its_radio(processes, flag):
    if flag == "--veins":
        require("veins")
        Install.find().launcher()
    strong = platoon(processes, flag)
    assert platoon(processes, flag) == strong
    assert 5 * strong["sent"] >= strong["delivered"] > 4.95 * strong["sent"] > 0
    assert 0 < strong["latency"] < 1
    weak = platoon(processes, flag, "--tx-power", 0.02)
    assert weak["delivered"] < strong["delivered"] / 2
    assert weak["smallest gap"] < strong["smallest gap"] / 2
