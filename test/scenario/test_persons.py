"""SUMO's persons have no radio unless they are asked for, and sensors perceive them."""

import pytest

from ers_bridge.its import Service
from ers_bridge.study import run

STEP = """<timestep time="{0}">
<vehicle id="a" x="{0}" y="0" angle="90" type="car" speed="1"/>
<vehicle id="b" x="{0}" y="-30" angle="90" type="car" speed="1"/>
<person id="w" x="20" y="{0}" angle="0" speed="1"/>
</timestep>"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "fcd.xml").write_text(
        f"<fcd-export>{''.join(map(STEP.format, range(3)))}</fcd-export>"
    )
    return tmp_path / "fcd.xml"


@pytest.mark.parametrize(
    ("source", "keys", "equipped"),
    [({}, {}, 2), ({}, {"always_equipped": ["w"]}, 3), ({"persons": True}, {}, 3)],
)
def test_who_has_a_radio(path, source, keys, equipped):
    summary = run({"sources": [{"path": path, **source}], **keys}).summary
    assert (summary["vehicles"], summary["equipped_vehicles"]) == (3, equipped)


def test_a_sensor_perceives_a_person(path):
    speeds_north = []

    class Listener(Service):
        def on_cpm(self, cpm, reception):
            speeds_north.extend(seen.speed for seen in cpm.objects if seen.direction == 900)

    behaviours = {"cpm": {"use": "ers_bridge.its:CpmService"}, "listener": {"use": Listener}}
    run({"sources": [path], "behaviours": behaviours})
    assert set(speeds_north) == {100}
