"""toy_publisher, bridge_node and OMNeT++ on three hosts, which are network namespaces.

The bridge's host has a cable to each of the others, and they have none to each other.
"""

import pytest

from ers_bridge.sources import ToyTraffic
from support.hosts import Hosts
from support.parts import executable, require
from support.processes import ros_arguments, wait_for
from support.simulator import Simulator

pytestmark = pytest.mark.slow

TOKEN = {"ERS_BRIDGE_TOKEN": "only for these three hosts"}
BRIDGE_ADDRESS = "10.77.2.1"
VEHICLES = 200  # so that a snapshot takes many Ethernet frames
# These hosts share /dev/shm, through which DDS could get round the cables.
DDS = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}


class RosHosts(Hosts):
    def node(self, host, name, env, parameters):
        command = (*self.on(host), executable(name), *ros_arguments(parameters))
        return self._processes.start(*command, env=DDS | env)

    def start_ros(self):
        """Return the bridge, once it listens."""
        shared = {"time_mode": "lockstep"}
        self.node("publisher", "toy_publisher", {}, shared | {"vehicles": VEHICLES})
        settings = {"host": BRIDGE_ADDRESS, "lockstep_timeout": 0.0}
        bridge = self.node("bridge", "bridge_node", TOKEN, shared | settings)
        assert bridge.port == 6666
        return bridge

    def simulate(self, *options, env=TOKEN, **settings):
        return Simulator(self._processes).start(
            6666,
            *options,
            under=self.on("omnetpp"),
            env=env,
            bridgeHost=f'"{BRIDGE_ADDRESS}"',
            **settings,
        )


@pytest.fixture
def hosts(processes):
    require("ros", "omnetpp")
    with RosHosts(processes, "bridge", "publisher", "omnetpp") as hosts:
        hosts.lay_cables()
        yield hosts


def check_against_the_publisher(run):
    """In lockstep the publisher's traffic is a function of the stamp. Return the stamps."""
    traffic = ToyTraffic(VEHICLES, seed=0)
    for when, step in run.steps.items():
        truth = traffic.at(run.stamps[when] / 1e9, run.stamps[when])
        assert {name: row.pose for name, row in step.items()} == {
            name.decode(): (x, -y, z, -yaw, speed)
            for name, (x, y, z, yaw, speed, _) in zip(truth.ids, truth.poses, strict=True)
        }
    return list(run.stamps.values())


def test_poses_cross_both_cables_only_with_the_token(hosts):
    bridge = hosts.start_ros()
    for env, message in (({}, "asks for a token"), ({"ERS_BRIDGE_TOKEN": "x"}, "(unauthorized)")):
        refused = hosts.simulate(env=env).finish(1)
        assert message in refused.output
        assert refused.steps == {}

    run = hosts.simulate("--sim-time-limit=3s").finish()
    stamps = check_against_the_publisher(run)
    assert [stamp - stamps[0] for stamp in stamps] == [k * 10**8 for k in range(31)]
    assert run.scalar("despawned") > 0
    assert TOKEN["ERS_BRIDGE_TOKEN"] not in bridge.output + run.output


def test_a_cut_stops_omnetpp_and_the_bridge_frees_the_clock(hosts):
    bridge = hosts.start_ros()
    run = hosts.simulate(config="RealTime", responseTimeout="3s")
    wait_for(lambda: run.traced_steps() >= 3)
    # The worst moment for the bridge is one at which it has frames to send.
    hosts.cut("publisher")
    run.process.expect("waiting for the bridge at t=0*[.1-9]")
    hosts.cut("omnetpp")
    assert f"the bridge at {BRIDGE_ADDRESS}:6666 has not answered for 3 s" in run.finish(1).output
    bridge.expect("client 1: ended")

    hosts.mend("publisher")
    hosts.mend("omnetpp")
    later = hosts.simulate("--sim-time-limit=0.2s").finish()
    assert later.scalar("modules") == VEHICLES
    assert later.stamps["0"] > max(run.stamps.values())


def test_omnetpp_outlasts_a_cut_if_configured(hosts):
    """In lockstep the lost session still holds the clock when the cable is mended."""
    hosts.start_ros()
    run = hosts.simulate(config="RealTime", responseTimeout="3s", reconnect="true")
    wait_for(lambda: run.traced_steps() >= 3)
    hosts.cut("omnetpp")
    run.process.expect("has not answered for 3 s; reconnecting at t=")
    before = run.traced_steps()
    hosts.mend("omnetpp")
    wait_for(lambda: run.traced_steps() >= before + 3 or run.process.poll() is not None)
    run.process.interrupt(status=2)

    assert run.scalar("reconnects") == 1
    check_against_the_publisher(run)
    assert run.scalar("spawned") == len({name for step in run.steps.values() for name in step})


def test_lockstep_skips_nothing_when_the_publishers_cable_is_cut(hosts):
    hosts.start_ros()
    run = hosts.simulate(config="RealTime", responseTimeout="2s")
    wait_for(lambda: run.traced_steps() >= 3)
    hosts.cut("publisher")
    # It says so after 3 s, which is past the time-out.
    run.process.expect(r"waiting for the bridge at t=0*[.1-9].*/vehicle_poses")
    before = run.traced_steps()
    hosts.mend("publisher")
    wait_for(lambda: run.traced_steps() >= before + 3)
    run.process.interrupt(status=2)

    stamps = check_against_the_publisher(run)
    assert stamps == list(range(stamps[0], stamps[-1] + 1, 10**8))
