"""A user's function as the path loss."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from ers_bridge import study
from ers_bridge.core import BridgeError
from support.links import At, Links, house


@pytest.fixture
def links_with(monkeypatch):
    def make(function, *vehicles, **keys):
        monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(loss=function))
        return Links(*vehicles or (At(0), At(100), At(0, 50)), path_loss="mine:loss", **keys)

    return make


def test_it_gets_the_columns_once_a_step_and_no_wall_is_added(links_with):
    calls = []

    def loss(links):
        calls.append({name: column.tolist() for name, column in links.items()})
        return np.where(links["line_of_sight"], 70, 90)

    places = [At(0), At(-100, 0), At(100, 0, 6, "rsu"), At(0, 300), At(-50, equipped=False)]
    links = links_with(loss, *places, buildings=[house(40, 50)])
    assert links.losses()[1:4] == pytest.approx([90, 90, 70], abs=0.001)
    links.losses()
    assert calls == [
        {
            "distance_m": pytest.approx([100, np.hypot(100, 4.5), 300]),
            "sender_x": [0] * 3,
            "sender_y": [0] * 3,
            "sender_z": [1.5] * 3,
            "receiver_x": [-100, 100, 0],
            "receiver_y": [0, 0, 300],
            "sender_height_m": [1.5] * 3,
            "receiver_height_m": [1.5, 6, 1.5],
            "receiver_z": [1.5, 6, 1.5],
            "frequency_ghz": [5.9] * 3,
            "line_of_sight": [False, False, True],
            "behind_building": [False, True, False],
            "behind_vehicle": [True, False, False],
        }
    ]


def test_senders_that_share_a_call_get_their_own_losses(links_with):
    sizes, cars = [], [At(row, 9 * row) for row in range(100)]

    def loss(links):
        sizes.append(len(links["distance_m"]))
        return links["sender_x"] + links["receiver_x"] / 100

    links = links_with(loss, *cars)
    expected = np.add.outer(np.arange(100), np.arange(100) / 100) + np.diag([np.inf] * 100)
    for _ in range(2):
        assert np.allclose([links.losses(row) for row in range(100)], expected, atol=0.001)
        links.place(*cars)
    assert sizes[:100] == [99] * 100
    assert len(sizes[100:]) < 10
    assert sum(sizes[100:]) == 9900


def test_one_number_inf_and_two_stations_in_one_place(links_with):
    assert links_with(lambda _: 80).losses()[1:] == pytest.approx([80, 80], abs=0.001)
    assert np.isinf(links_with(lambda _: np.inf).losses()).all()
    links = links_with(lambda links: 40 * np.log10(links["distance_m"]), At(0), At(0))
    assert links.losses()[1] == 0


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda links: links["metres"], r"KeyError in .*line \d+: 'metres'; the columns are dist"),
        (lambda _: None, "must return real numbers in dB, and not None"),
        (lambda _: [1, 2, 3], r"each of its 2 links, and not an array of shape \(3,\)"),
        (lambda _: [80, np.nan], "returned NaN for a link of 100 m"),
        (lambda _: -80, "returned -80 for a link"),
        (3, "is no function"),
    ],
)
def test_its_faults_are_named(links_with, function, message):
    with pytest.raises(BridgeError, match=f"radio.path_loss: mine:loss .*{message}"):
        links_with(function).losses()


@pytest.mark.parametrize("model", ["80211p", "ltev2x"])
def test_a_scenario_finds_it_and_a_pattern_beside_itself(tmp_path, model):
    scenario = tmp_path / "scenario.yaml"
    scenario.write_text(
        "duration_s: 1\nfixed: [{id: a, x: 0, y: 0}, {id: b, x: 900, y: 0}]\n"
        f"radio:\n  model: {model}\n  path_loss: walls:loss\n"
        "  antenna_pattern_by_type: {rsu: p.csv}"
    )
    (tmp_path / "p.csv").write_text("0,10\n180,10\n")
    with pytest.raises(BridgeError, match=r"cannot be loaded: .*beside the scenario"):
        study.run(scenario)
    for loss_db, is_heard in ((105, True), (170, False)):
        (tmp_path / "walls.py").write_text(f"def loss(links):\n    return {loss_db}\n")
        assert bool(study.run(scenario).summary["packets"]["delivered"]) == is_heard
    (tmp_path / "walls.py").write_text("def loss(links):\n    return 1 / 0\n")
    with pytest.raises(BridgeError, match=r"ZeroDivisionError in .*walls\.py, line 2"):
        study.run(scenario)
