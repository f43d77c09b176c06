"""The vehicles of a named VehiclePoseArray topic, when its publisher has gone."""

import pytest

from support.live import Node
from support.scripted import snapshot


@pytest.mark.parametrize(
    ("messages", "latched", "has_publisher", "stays"),
    [
        (5, False, False, False),
        (5, False, True, True),
        (1, False, False, True),
        (5, True, False, True),
    ],
)
def test_only_a_stream_whose_publisher_has_gone_leaves(messages, latched, has_publisher, stays):
    node = Node("/poses")
    for tenth in range(messages):
        node.clock(10 + tenth / 10)
        node.hear("/poses", snapshot({"a": (tenth,)}, 10 + tenth / 10), latched)
    node.slots.note_publisher("/poses", has_publisher)
    node.clock(10.6)
    assert "a" in node.vehicles()
    node.clock(30)
    assert ("a" in node.vehicles()) == stays
