"""Each station's own antenna height."""

from math import hypot, log10, pi

import numpy as np
import pytest

from ers_bridge.core import BridgeError
from support.links import At, Links

WAVELENGTH_M = 299_792_458 / 5.9e9


def winner(metres, first_m, second_m):
    first, second = first_m - 0.5, second_m - 0.5
    metres = hypot(metres, first - second)
    loss = 22.7 * log10(metres) + 27 + 20 * log10(5.9)
    if metres >= 4 * first * second / WAVELENGTH_M:
        loss = 40 * log10(metres) + 7.56 - 17.3 * log10(first * second) + 2.7 * log10(5.9)
    return max(loss, 20 * log10(metres) + 46.4 + 20 * log10(5.9 / 5))


def two_ray(metres, first_m, second_m):
    metres = hypot(metres, first_m - second_m)
    free = 20 * log10(4 * pi * metres / WAVELENGTH_M)
    return max(free, 40 * log10(metres) - 20 * log10(first_m * second_m))


@pytest.mark.parametrize(("model", "formula"), [("winner_b1", winner), ("two_ray", two_ray)])
@pytest.mark.parametrize("metres", [10, 200, 600, 5000])
@pytest.mark.parametrize("ground", [0, 520])
def test_both_heights_count(model, formula, metres, ground):
    others = [At(metres, 0, ground + 6, "rsu"), At(0, metres, ground, "truck")]
    others += [At(-metres, 0, ground + 40, "drone"), At(0, -metres, ground, "robot")]
    heights = {"tr*": 3, "robot": 0.7}
    links = Links(At(0, 0, ground), *others, path_loss=model, antenna_height_by_type=heights)
    expected = [formula(metres, 1.5, height) for height in (6, 3, 40, 0.7)]
    assert links.losses()[1:] == pytest.approx(expected, abs=0.01)
    assert [links.losses(row)[0] for row in range(1, 5)] == links.losses()[1:].tolist()
    assert links.losses(1)[2] == pytest.approx(formula(metres * 2**0.5, 6, 3), abs=0.01)


def test_the_reach_follows_the_highest_antenna_and_gain():
    places = [At(0), At(1200, z=6, type="rsu"), At(0, 1200), At(0, -1200, type="bus")]
    links = Links(*places, floor_dbm=-128, antenna_pattern_by_type={"bus": 10})
    assert np.isfinite(links.losses()).tolist() == [False, True, False, True]
    assert np.isfinite([links.losses(1)[0], links.losses(3)[0]]).all()


def test_a_mast_stands_on_the_ground_of_the_nearest_cars_and_remembers_it():
    mast, twin = At(1000, z=106, type="rsu"), At(1000, 2000, 106, "rsu")
    hill = [At(n, z=100) for n in range(5)]
    links = Links(mast, *hill, *[At(9000 + n) for n in range(9)])
    assert links.losses()[1] == pytest.approx(winner(1000, 6, 1.5), abs=0.01)
    links.place(mast, twin, *hill)
    links.place(mast, twin)
    assert links.losses()[1] == pytest.approx(winner(2000, 6, 6), abs=0.01)


def test_the_altitude_of_a_vehicle_with_no_type_is_no_mast():
    links = Links(At(0, z=520, type=""), At(600, z=520, type=""), At(0, 600, 526, "rsu"))
    expected = [winner(600, 1.5, 1.5), winner(600, 1.5, 6)]
    assert links.losses()[1:] == pytest.approx(expected, abs=0.01)


def test_z_can_be_left_to_the_distance_alone():
    links = Links(At(0), At(400, z=300, type="rsu"), height_from_z=False)
    assert links.losses()[1] == pytest.approx(winner(500, 1.5, 1.5), abs=0.01)


def test_an_antenna_below_the_environment_is_refused():
    with pytest.raises(BridgeError, match=r"0\.3 m of robot must be more than radio\.environment"):
        Links(antenna_height_by_type={"robot": 0.3})
