"""LTE-V2X Mode 4, on vehicles that stand still."""

import itertools
from collections import Counter

import numpy as np
import pytest
from pytest import approx

from ers_bridge import study
from support.scenarios import MS, exchange, send, standing

PAIR = {"a": 0, "b": 50}


def sidelink(places, plan, duration_s=1, **radio):
    radio = {"model": "ltev2x", "shadowing_db": 0} | radio
    return exchange(places, plan, radio=radio, duration_s=duration_s)


def every(interval_ms, count, sender="a", size=190):
    return [send(7 + n * interval_ms * MS, sender, size) for n in range(count)]


def reservations(found, interval_ms):
    """Return for how many packets in a row each subframe was kept."""
    subframes = (reception.arrived_ns // MS % interval_ms for reception in found.heard)
    return [len(list(same)) for _, same in itertools.groupby(subframes)]


def test_a_packet_arrives_at_the_end_of_a_subframe_in_its_window():
    found = sidelink(PAIR, every(1100, 40), 45)
    delays = [reception.arrived_ns - reception.air_ns + 7 for reception in found.heard]
    assert (len(delays), {delay % MS for delay in delays}) == (40, {MS * 13 // 14})
    assert 1.9 * MS <= min(delays) < 20 * MS < 80 * MS < max(delays) <= 101 * MS


@pytest.mark.parametrize(("interval", "least", "most"), [(100, 5, 15), (50, 10, 30), (20, 25, 75)])
def test_a_reservation_lasts_for_its_counter(interval, least, most):
    found = sidelink(PAIR, every(interval, 40_000 // interval), 41)
    lengths = reservations(found, interval)[4:-1]
    assert least <= min(lengths) < max(lengths) <= most
    assert np.mean(lengths) == approx((least + most) / 2, rel=0.15)
    assert found.results.summary["latency_p95_s"] <= (interval + 1) / 1000


def test_the_keep_probability_renews_it():
    found = sidelink(PAIR, every(100, 3000), 301, keep_probability=0.8)
    assert np.mean(reservations(found, 100)) == approx(50, rel=0.25)


@pytest.mark.parametrize(
    ("subchannels", "size", "taken"),
    [(4, 190, 1), (4, 191, 2), (4, 874, 4), (2, 364, 1), (2, 365, 2)],
)
def test_a_packet_takes_the_subchannels_that_it_needs(subchannels, size, taken):
    found = sidelink(PAIR, every(100, 100, size=size), 10, subchannels=subchannels)
    assert found.results.summary["busy_ratio"] == approx(taken / subchannels / 100, rel=0.03)


def test_what_finds_no_resource_is_refused():
    assert sidelink(PAIR, [send(7, "a", 875)]).refused == {"too_large": 1}
    found = sidelink(PAIR, [send(7, "a")] * 150, reservation_ms=100)
    assert found.refused == {"queue_full": 50}
    assert len({reception.arrived_ns for reception in found.heard}) == 100


def test_a_larger_packet_leaves_its_reservation():
    plan = [send(7 + n * 100 * MS, "a", 190 if n < 2 else 600) for n in range(7)]
    assert reservations(sidelink(PAIR, plan), 100) == [2, 5]


def test_a_station_cannot_hear_while_it_sends():
    found = sidelink(PAIR, [send(7, name) for name in PAIR for _ in range(100)], reservation_ms=100)
    assert (found.heard, found.losses) == ([], {"sending": 200})


def test_a_unicast_reaches_only_its_receiver():
    assert sidelink(PAIR | {"c": 20}, [send(7, "a", receiver="b")]).pairs == ["ab"]


def test_sensing_avoids_most_collisions():
    """With 100 stations on 400 resources, a random choice would collide 22% of the time."""
    cars = standing(**{f"car{n}": n / 10 for n in range(100)})
    keys = {"fixed": cars, "duration_s": 8, "measure": {"after_s": 4}, "radio": {"model": "ltev2x"}}
    table = study.run(keys).delivery
    lost = Counter({name: column.sum() / table["pairs"].sum() for name, column in table.items()})
    assert lost["lost_collision"] < 0.06
    assert lost["lost_sending"] == approx(0.01, abs=0.004)


def test_the_range_is_that_of_the_published_channel():
    """At 20 dBm, WINNER+ B1 falls to -90.5 dBm at 472 m."""
    found = sidelink(
        {"a": 0, "b": 470, "c": -474}, every(100, 9), power_dbm=20, preset="gonzalez2019"
    )
    assert set(found.pairs) == {"ab"}
