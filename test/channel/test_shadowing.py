"""The shadowing's measured deviation and correlation."""

import numpy as np
import pytest

from support.links import At, Links

COUNT = 200


def fleet(travel_m=0.0):
    return [At(travel_m + 7 * row) for row in range(COUNT)]


def matrix(links, frame_key=0):
    return np.array([links.losses(row, frame_key + row) for row in range(COUNT)])


def shadows(links, frame_key=0):
    pairs = np.triu_indices(COUNT, 1)
    return matrix(links, frame_key)[pairs] - matrix(Links(*fleet()))[pairs]


@pytest.mark.parametrize(("deviation_db", "distance_m"), [(3, 10), (6, 25)])
def test_deviation_and_correlation_are_those_that_were_set(deviation_db, distance_m):
    links = Links(*fleet(), shadowing_db=deviation_db, shadowing_distance_m=distance_m)
    first = shadows(links)
    for share in (0, 0.02, 0.1, 0.25, 0.5, 1, 2, 4, 1e5):
        links.place(*fleet(share * distance_m / 2))  # each end travels half
        now = shadows(links)
        assert now.std() == pytest.approx(deviation_db, rel=0.015)
        assert abs(now.mean()) < 0.02 * deviation_db
        assert np.mean(abs(now) > 2.576 * deviation_db) == pytest.approx(0.01, abs=0.003)
        within = 0.015 if share == 1 else 0.035
        assert np.corrcoef(first, now)[0, 1] == pytest.approx(np.exp(-share), abs=within)


@pytest.mark.slow
def test_one_link_has_them_along_its_way():
    links, losses = Links(shadowing_db=3, shadowing_distance_m=100 * 2**0.5), []
    for step in range(10_000):
        links.place(At(0), At(100 if step % 2 else 0, 0 if step % 2 else 100))
        losses.append(links.losses()[1])
    assert np.std(losses) == pytest.approx(3, rel=0.03)
    assert np.corrcoef(losses[1:], losses[:-1])[0, 1] == pytest.approx(1 / np.e, abs=0.03)


def test_it_is_the_same_both_ways_and_stays_while_they_stand():
    links = Links(*fleet(), shadowing_db=3)
    links.place(*fleet(3))
    first = matrix(links)
    assert (first == first.T).all()
    links.place(*fleet(3))
    assert (matrix(links, 12345) == first).all()


def test_the_links_of_one_station_are_independent():
    links = Links(*fleet(), shadowing_db=3)
    both = matrix(links)[:100, 100:] - matrix(Links(*fleet()))[:100, 100:]
    assert abs(np.corrcoef(both[:, 1:].ravel(), both[:, :-1].ravel())[0, 1]) < 0.03


@pytest.mark.parametrize(
    "keys", [{"shadowing_db": 3, "shadowing_distance_m": 0}, {"nakagami_m": 1}]
)
def test_what_is_drawn_for_each_frame(keys):
    links = Links(*fleet(), **keys)
    assert abs(np.corrcoef(shadows(links, 2**40), shadows(links, 7**20))[0, 1]) < 0.03
