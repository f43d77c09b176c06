"""The live slots on other people's types, with rosbags in place of the subscriptions."""

from functools import partial

from pytest import approx

from ers_bridge.bags import typestore
from ers_bridge.sources.live import LiveFrames, RosClock, Slots
from support.processes import wait_for
from support.sources import (
    by_id,
    fix,
    odometry,
    replayed,
    serialized,
    stamped_pose,
    transforms,
    write_bag,
)


class Node:
    def __init__(self, *topics, stale_timeout=0.0, **world):
        clock = RosClock(simulated=True)
        self.slots = Slots(topics, clock, stale_timeout=stale_timeout, world=LiveFrames(**world))
        self._opened = set()

    def hear(self, topic, message):
        kind, new = message.__msgtype__, topic not in self._opened
        self._opened.add(topic)
        if hasattr(message, "transforms"):
            self.slots.open_tf(topic)
            self.slots.put_transforms(topic, message)
            return
        if new:
            self.slots.open(topic, kind, partial(typestore().deserialize_cdr, typename=kind))
        self.slots.put(topic, serialized(message))

    def vehicles(self):
        snapshot, _ = self.slots.read(None)
        return by_id(snapshot) if snapshot else {}


def test_a_step_gets_what_a_bag_gives_however_many_messages_it_missed(tmp_path):
    topics = {
        "/tf": [transforms(k, ("map", "odom", (k, 0), k / 9)) for k in range(1, 9)],
        "/a/pose": [stamped_pose(k + 0.5, (k * k, 1), k / 7, "odom") for k in range(1, 8)],
    }
    in_bag = replayed(write_bag(tmp_path / "bag", topics), topics=["/{id}/pose"], offsets=["1,2"])
    node = Node("/{id}/pose", offsets=["1,2"])
    for message in topics["/tf"]:
        node.hear("/tf", message)
    for k, message in enumerate(topics["/a/pose"]):
        node.hear("/a/pose", message)
        if k in (1, 2, 6):
            assert node.vehicles() == in_bag[k]


def test_a_step_can_wait_for_a_pattern_and_then_for_its_transform(caplog):
    node = Node("/{id}/odom", frame="map")
    assert node.slots.stamps() == {"/{id}/odom": None}
    node.hear("/a/odom", odometry(5, (1,), frame="odom"))
    assert (node.slots.stamps(), node.vehicles()) == ({"/a/odom": None}, {})
    assert "no transform into 'map'" in caplog.text
    node.hear("/tf_static", transforms(1, ("map", "odom", (10,), 0)))
    assert (node.slots.stamps(), node.vehicles()["a"].x) == ({"/a/odom": 5 * 10**9}, 11)


def test_a_world_frame_that_changes_is_told_and_makes_no_speed(caplog):
    node = Node("/pose")
    node.hear("/pose", stamped_pose(5, (1,), frame="odom"))
    assert node.vehicles()["pose"].x == 1
    node.hear("/tf_static", transforms(1, ("map", "odom", (100,), 0)))
    node.hear("/pose", stamped_pose(6, (2,), frame="odom"))
    assert node.vehicles()["pose"] == (102, 0, 0, 0, 1, 0)
    assert "changed from 'odom' to 'map'" in caplog.text


def test_tf_starts_afresh_when_time_jumps_back():
    node = Node("/tf")
    for seconds, x in ((50, 500), (51, 510), (1, 7)):
        node.hear("/tf", transforms(seconds, ("odom", "base_link", (x,), 0)))
        found = wait_for(node.vehicles)
    assert (found, node.slots.restarts) == ({"base_link": (7, 0, 0, 0, 0, 0)}, 1)


def test_a_frame_that_falls_silent_leaves_after_the_stale_timeout():
    node = Node("/tf", stale_timeout=2)
    for seconds, names in ((1, "ab"), (4, "b")):
        node.slots.set_clock(seconds * 10**9)
        node.hear("/tf", transforms(seconds, *(("map", f"{n}/base_link", (1,), 0) for n in names)))
        assert list(node.vehicles()) == list(names)


def test_the_origin_is_the_first_fix_even_if_no_step_saw_it():
    node = Node("/gps")
    for k, status in enumerate((-1, 0, 0, 0, -1)):
        node.hear("/gps", fix(1 + k, 0, k / 1000, status=status))
    assert node.vehicles() == {"gps": approx((222.639, 0, 0, 0, 111.319, 0), abs=5e-3)}
