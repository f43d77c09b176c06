"""ROS nodes that send and get ETSI's messages as they would with a V2X unit."""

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
