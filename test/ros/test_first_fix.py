"""A live node with NavSatFix topics and no origin: the first fix says where on earth the run is."""

import json

import pytest

from support.parts import require
from support.processes import wait_for
from support.sources import fix, serialized
from support.wire import BaseClient

require("ros")

from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import NavSatFix

from ers_bridge.bags import Bag
from ers_bridge.its import frame_of
from ers_bridge.recording import Recording

CAMS = "ers_bridge.its:CamService"
PLACES = {"a": (44.5, 11.3), "b": (44.5, 11.301)}
BETWEEN = "11.3003,44.4999 11.3007,44.4999 11.3007,44.5001 11.3003,44.5001"


def fix_publishers(ros):
    kept = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    publishers = {name: ros.publisher(f"/{name}/fix", NavSatFix, kept) for name in PLACES}

    def publish(seconds):
        for name, publisher in publishers.items():
            publisher.publish(serialized(fix(seconds, *PLACES[name])))

    return publish


@pytest.mark.parametrize("mode", ["latest", "lockstep"])
def test_messages_and_buildings_are_where_the_fixes_are(ros, processes, tmp_path, mode):
    (tmp_path / "house.poly.xml").write_text(
        f'<additional><poly id="h" type="building" geo="1" shape="{BETWEEN}"/></additional>'
    )
    (tmp_path / "it.yaml").write_text(
        f"duration_s: 1.5\nbehaviours: {{cam: {{use: '{CAMS}'}}}}\n"
        "radio: {model: 80211p, buildings: house.poly.xml}"
    )
    topics = [f"/{name}/fix" for name in PLACES]
    parameters = {"scenario": "it.yaml", "results": "out", "record": "kept", "time_mode": mode}
    bridge = processes.node(topics=topics, wait_for_data=True, **parameters)
    publish = fix_publishers(ros)
    if mode == "latest":
        publish(5)
    else:
        on_clock = lambda tick: publish(tick.clock.sec + tick.clock.nanosec / 1e9)  # noqa: E731
        ros.node.create_subscription(Clock, "/clock", on_clock, 1)
    bridge.finish()

    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert not [text for text in summary["warnings"] if "building" in text or "0°" in text]
    assert summary["fingerprint"] in processes.cli("verify", "kept")
    recording = Recording(Bag(tmp_path / "kept"))
    entries = recording.read("/ers/traffic")
    sent = [packet for entry in entries for packet in getattr(entry, "transmissions", ())]
    assert {packet.sender for packet in sent} == {"a/fix", "b/fix"}
    for packet in sent:
        source = frame_of(packet.payload).source
        place = source.latitude / 1e7, source.longitude / 1e7
        assert place == pytest.approx(PLACES[packet.sender.removesuffix("/fix")], abs=1e-6)


def test_a_client_s_run_is_there_too(ros, processes, tmp_path):
    bridge = processes.node(topics=["/{id}/fix"], behaviours=[CAMS], record="kept")
    fix_publishers(ros)(5)
    with BaseClient(bridge.port) as client:
        assert client.step(0)["vehicles"]
    wait_for(lambda: (tmp_path / "kept/metadata.yaml").exists())
    origin = Recording(Bag(tmp_path / "kept")).site["origin"]
    assert tuple(map(float, origin.split(",")[:2])) in PLACES.values()
    processes.cli("verify", "kept", "--allow-incomplete")
