"""ROS nodes that send and get ETSI's messages as they would with a V2X unit."""

import itertools

import pytest
import yaml

from ers_bridge.its import Cam, Denm
from ers_bridge.its._uper import decode, encode
from support.its import ORIGIN, service
from support.parts import missing, require
from support.processes import wait_for
from support.scenarios import standing

require("ros")

DENM = Denm(9, 9, 1, 5000, 5000, 5, 481_000_000, 115_000_000, 52_000, 4, 10, cause=97)


@pytest.fixture
def udp_packet():
    try:
        from udp_msgs.msg import UdpPacket
    except ImportError:
        missing("needs udp_msgs")
    return UdpPacket


def test_a_nodes_denm_is_forwarded_and_it_gets_the_simulated_cams(ros, processes, udp_packet):
    scenario = {
        "origin": ORIGIN,
        "fixed": standing(a=0, between=400, b=800),
        "radio": {"model": "ideal"},
        "behaviours": {name: service(f"{name}Service", ["between"]) for name in ("Cam", "Denm")},
    }
    (processes.folder / "live.yaml").write_text(yaml.safe_dump(scenario))
    node = processes.node(scenario="live.yaml", v2x_units="/{id}/udp/out -> /{id}/udp/in")
    heard = {"a": [], "b": []}
    for name, own in heard.items():
        ros.node.create_subscription(udp_packet, f"/{name}/udp/in", own.append, 100)
    publisher = ros.node.create_publisher(udp_packet, "/a/udp/out", 10)
    wait_for(
        lambda: all(heard.values()) and publisher.get_subscription_count(), lambda: node.output
    )
    publisher.publish(udp_packet(data=b"\x07\xd2\0\0" + encode(DENM)[:9]))
    publisher.publish(udp_packet(data=b"\x07\xd2\0\0" + encode(DENM)))
    wait_for(lambda: heard["b"][-1].src_port == 2001 and 2002 in [m.src_port for m in heard["b"]])

    def messages(name):
        return [
            decode(int.from_bytes(one.data[:2], "big"), bytes(one.data[4:])) for one in heard[name]
        ]

    assert [one for one in messages("b") if isinstance(one, Denm)] == [DENM]
    assert {(type(one), one.longitude) for one in messages("a")} == {(Cam, 115_053_701)}
    assert "a message on /a/udp/out is left out" in node.interrupt()


def test_units_on_one_simulated_clock_do_not_send_at_one_instant(ros, processes, udp_packet):
    from ers_bridge.msg import Reception

    scenario = {"fixed": standing(a=0, b=50), "behaviours": {}, "timestep": 1}
    (processes.folder / "live.yaml").write_text(yaml.safe_dump(scenario))
    units = "/{id}/udp/out -> /{id}/udp/in"
    processes.node(scenario="live.yaml", v2x_units=units, use_sim_time=True)
    heard, clock = ros.collect("/ers/receptions", Reception), ros.clock()
    outs = [ros.publisher(f"/{name}/udp/out", udp_packet) for name in "ab"]
    ticks = itertools.count(2000)

    def both_were_heard_from_one_tick():
        clock(next(ticks) / 20)
        for out in outs:
            out.publish(udp_packet(data=b"\x07\xd2\0\0" + encode(DENM)))
        made = [{one.made_ns for one in heard if one.sender == name} for name in "ab"]
        return len(made[0] & made[1]) > 20

    wait_for(both_were_heard_from_one_tick)
    late = {(one.sender, one.air_ns) for one in list(heard)[10:]}
    assert len({air_ns for _, air_ns in late}) == len(late)
