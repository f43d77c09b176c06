import os
import signal

import hypothesis
import pytest

from support import parts
from support.processes import Processes

# DDS multicasts by default. A domain of its own also keeps a run apart from other ROS programs.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
_worker = os.environ.get("PYTEST_XDIST_WORKER", "").removeprefix("gw")
os.environ["ROS_DOMAIN_ID"] = str(
    10 + (os.getppid() + int(_worker) if _worker else os.getpid()) % 90
)
os.environ.pop("ERS_BRIDGE_TOKEN", None)
# A shell's background job ignores SIGINT, and so would every process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=["too_slow"]
)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests marked as slow")


def pytest_collection_modifyitems(config, items):
    def is_slow(item):
        return item.get_closest_marker("slow") or item.path.parent.name in ("omnetpp", "ros")

    if config.getoption("--quick"):
        left_out = [
            item for item in items if is_slow(item) and not item.get_closest_marker("quick")
        ]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]


@pytest.fixture
def processes(tmp_path):
    """Starts processes in the test's folder, and ends those that are left."""
    with Processes(tmp_path) as started:
        yield started


@pytest.fixture(scope="session")
def bologna_poses():
    """Maps each stamp to the poses by id, as rosbags reads them without any code of ours."""
    from rosbags.highlevel import AnyReader

    snapshots = {}
    with AnyReader([parts.require("data") / "bologna"]) as reader:
        for connection, _, raw in reader.messages():
            message = reader.deserialize(raw, connection.msgtype)
            stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
            snapshots[stamp] = {v.id: (v.x, v.y, v.z, v.yaw, v.speed_mps) for v in message.vehicles}
    return snapshots


def pytest_terminal_summary(terminalreporter):
    write = terminalreporter.write_line
    terminalreporter.section("real parts")
    for name in parts.PARTS:
        write(f"{name:<13} {parts.find(name) or 'not found'}")
    skipped = terminalreporter.stats.get("skipped", [])
    terminalreporter.section(f"skipped tests: {len(skipped)}")
    for report in skipped:
        write(f"{report.nodeid}: {report.longrepr[2].removeprefix('Skipped: ')}")
