"""SUMO's persons, in each form that its floating-car data takes."""

import pytest

from ers_bridge.cli import main
from ers_bridge.core import Settings
from ers_bridge.engine import Fleet, Role
from ers_bridge.sources.formats import open_source
from ers_bridge.vehicles import PeriodicBeacon
from support.sources import findings, replayed

# A car, its passenger, a child with the car's id, and a walker: tag, id, x, y and type.
STEPS = [
    [
        ("vehicle", "a", 9 * t, 0, "car"),
        ("person", "rider", 9 * t, 0, "DEFAULT_PEDTYPE"),
        ("person", "a", t, 5, "child"),
        ("person", "w", t, 8, "DEFAULT_PEDTYPE"),
        ("container", "c", t, 9, "DEFAULT_CONTAINERTYPE"),
    ]
    for t in range(3)
]
ROWS = [(t, *row) for t, step in enumerate(STEPS) for row in step]


def xml():
    element = '<{} id="{}" x="{}" y="{}" angle="90" type="{}"/>\n'
    steps = (
        f'<timestep time="{t}">\n{"".join(element.format(*row) for row in step)}</timestep>'
        for t, step in enumerate(STEPS)
    )
    return f"<fcd-export>{''.join(steps)}</fcd-export>"


def own_csv(first):
    """SUMO names the columns after whichever comes first."""
    names = "".join(
        f";{first}_{name}" for name in ("id", "x", "y", "angle", "type", "lane", "edge")
    )
    return f"timestep_time{names}\n" + "".join(
        f"{t};{name};{x};{y};90;{kind};{'e_0;' if tag == 'vehicle' else ';e'}\n"
        for t, tag, name, x, y, kind in ROWS
    )


def xml2csv():
    tags = ("vehicle", "person", "container")
    names = [f"{tag}_{name}" for tag in tags for name in ("id", "x", "y", "angle", "type")]
    lines = [";".join(["timestep_time", *names])]
    for t, tag, name, x, y, kind in ROWS:
        parts = (f"{name};{x};{y};90;{kind}" if tag == own else ";;;;" for own in tags)
        lines.append(";".join([str(t), *parts]))
    return "\n".join(lines)


@pytest.fixture(
    params=[xml(), own_csv("vehicle"), own_csv("person"), xml2csv()],
    ids=["xml", "csv", "csv of persons", "xml2csv"],
)
def path(request, tmp_path):
    (tmp_path / "fcd").write_text(request.param)
    return tmp_path / "fcd"


def last_step(path):
    *_, last = open_source(path).snapshots()
    columns = last.ids.tolist(), last.types.tolist(), last.poses[:, :2].tolist()
    return {name.decode(): (kind.decode(), *at) for name, kind, at in zip(*columns, strict=True)}


def test_persons_on_foot_are_read(path):
    expected = {"a": ("car", 18, 0), "person:a": ("person", 2, 5), "w": ("person", 2, 8)}
    assert last_step(path) == expected


def test_they_can_be_left_out(path):
    assert list(replayed(path, persons=False)[2]) == ["a"]
    assert findings(path, persons=False)["person"] == 9


def test_a_simulator_gets_them_only_if_it_asks(path, caplog):
    assert list(replayed(path, 1)[0]) == ["a"]
    assert "--persons" in caplog.text
    assert len(replayed(path, 1, persons=True)[0]) == 3
    feed = open_source(path, Settings()).feed(False, knows_persons=True)
    assert len(feed.step(0, print).snapshot) == 3


@pytest.mark.parametrize("name", ["bag", "out.xml"])
def test_they_stay_persons_when_converted(path, tmp_path, name):
    main(["convert", str(path), str(tmp_path / name)], standalone_mode=False)
    assert last_step(tmp_path / name) == last_step(path)
    assert list(replayed(tmp_path / name, 1)[0]) == ["a"]


@pytest.mark.parametrize(
    ("role", "always", "expected"),
    [
        ({}, [], False),
        ({"types": ["car"]}, [], False),
        ({"types": ["person"]}, [], True),
        ({"ids": ["w*"]}, [], True),
        ({}, ["w"], True),
    ],
)
def test_they_are_unequipped_unless_named(role, always, expected):
    roles = [Role(PeriodicBeacon, **role)]
    fleet = Fleet(roles, always_equipped=always, unequipped_types=["person"])
    assert (fleet.is_equipped(0, "w", "person"), fleet.is_equipped(0, "a", "car")) == (
        expected,
        True,
    )
