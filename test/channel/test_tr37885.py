"""The links' states from geometry, and the losses of TR 37.885."""

import csv
from math import log10, pi

import numpy as np
import pytest
from shapely import affinity
from shapely.geometry import LineString, Point, box

from ers_bridge.channel import LinkState
from support.links import At, Links, house
from support.parts import require

CLEAR, BESIDE, BELOW, BUILDING = LinkState


@pytest.mark.slow
def test_the_losses_are_the_reference_values():
    with (require("data") / "tr37885_values.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 64
    for row in rows:
        metres, state = float(row["d_m"]), row["state"]
        count = 4000 if state == "NLOSv" else 1
        links = Links(
            At(0),
            *[At(metres, type="rsu")] * count,
            *([At(metres / 2, equipped=False)] if state == "NLOSv" else []),
            buildings=[house(4, 6)] if state == "NLOS" else [],
            path_loss=f"tr37885_{row['scenario']}",
            frequency_ghz=float(row["f_ghz"]),
            antenna_height_m=float(row["antenna_m"]),
        )
        losses = links.losses()[1 : 1 + count]
        within = 0.2 if state == "NLOSv" else 0.001
        assert losses.mean() == pytest.approx(float(row["formula_mean_loss_db"]), abs=within), row
        assert losses.std() == pytest.approx(float(row["formula_blockage_sd_db"]), abs=0.3), row


def test_behind_buildings_there_is_one_formula_with_its_own_shadowing():
    units = [At(100, type="rsu")] * 4000 + [At(-100, type="rsu")] * 4000
    town = [house(10, 20), house(30, 60)]
    losses = Links(
        At(0), *units, buildings=town, path_loss="tr37885_urban", shadowing_db=3
    ).losses()
    assert losses[1:4001].mean() == pytest.approx(36.85 + 60 + 18.9 * log10(5.9), abs=0.2)
    assert (losses[1:4001].std(), losses[4001:].std()) == pytest.approx((4, 3), abs=0.12)


@pytest.mark.parametrize(
    ("between", "state"),
    [
        (At(50), BELOW),
        (At(50, equipped=False), BELOW),
        (At(50, type=""), BELOW),
        (At(50, 1.1), CLEAR),
        (At(50, 2.4, yaw=pi / 2), BELOW),
        (At(50, 6, type="cityBus_2", yaw=pi / 2), BELOW),
        (At(50, 6, type="truck", yaw=pi / 2, size=(8, 0, 0)), CLEAR),
        (At(50, size=(4, 2, 1.4)), CLEAR),
        (At(50, size=(4, 2, 1.5)), BESIDE),
        (At(50, z=7), CLEAR),  # on a bridge
        (At(110), CLEAR),
        (At(1), CLEAR),  # it holds the antenna
        *((At(50, type=kind), CLEAR) for kind in ("rsu", "drone", "DEFAULT_PEDTYPE", "turtlebot3")),
    ],
)
def test_a_vehicle_in_the_way(between, state):
    links = Links(At(0), At(100), between)
    assert links.state() == state
    links.place(At(0), At(100), between)
    assert links.state(1, 0) == state


def test_the_antennas_heights_decide():
    ends = [At(100, z=6, type="rsu"), At(100, z=60, type="drone"), At(100, type="truck")]
    links = Links(At(0), *ends, At(50), antenna_height_by_type={"truck": 3})
    assert [links.state(0, end) for end in (1, 2, 3)] == [BESIDE, CLEAR, BESIDE]
    links = Links(At(0), *ends, buildings=[house(40, 50, 12)])
    assert [links.state(0, end) for end in (1, 2, 3)] == [BUILDING, CLEAR, BUILDING]
    links = Links(At(0), At(100), At(30), At(60, type="bus"), antenna_height_m=2)
    assert links.state() == BELOW


def test_the_index_finds_what_shapely_finds_and_links_are_steady_and_alike_both_ways():
    random = np.random.default_rng(1)
    cars = [
        At(x, y, yaw=yaw, size=(length, 2, height))
        for x, y, yaw, length, height in random.uniform(
            (-60, -25, -pi, 3, 1), (60, 25, pi, 14, 3), (40, 5)
        )
    ]
    town = [house(-30, -25, half=4), house(20, 24, half=6)]
    walls = [box(-30, -4, -25, 4), box(20, -6, 24, 6)]
    bodies = [
        affinity.rotate(
            box(at.x - at.size[0] / 2, at.y - 1, at.x + at.size[0] / 2, at.y + 1),
            at.yaw,
            use_radians=True,
        )
        for at in cars
        if at.size[2] > 1.5
    ]
    links = Links(*cars, buildings=town, path_loss="tr37885_urban", shadowing_db=3)
    losses = np.array([links.losses(row) for row in range(40)])
    assert (losses == losses.T).all()
    for first in range(40):
        links.place(*cars)  # so that no link is known from its other end
        assert (links.losses(first, 99) == losses[first]).all()
        for second in range(first):
            ends = [Point(cars[row].x, cars[row].y) for row in (first, second)]
            line = LineString(ends)
            crossed = [body for body in bodies if body.intersects(line)]
            expected = (
                BELOW if any(not any(map(body.contains, ends)) for body in crossed) else CLEAR
            )
            if any(wall.boundary.intersects(line) for wall in walls):
                expected = BUILDING
            assert links.state(first, second) == expected
