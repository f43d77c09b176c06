import pytest

from support.scenarios import MS, exchange, send


def ideal(places, plan, **radio):
    return exchange(places, plan, radio={"model": "ideal"} | radio)


def test_all_in_range_receive_after_the_delay():
    places = {"a": 0, "edge": (60, 0, 80), "out": 100.001, "b": -1}
    found = ideal(places, [send(MS, "a")], range_m=100, delay_s=0.25)
    assert {(reception.receiver, reception.arrived_ns) for reception in found.heard} == {
        ("edge", 251 * MS),
        ("b", 251 * MS),
    }
    assert list(found.results.delivery) == ["from_m", "to_m", "pairs", "received", "pdr"]


def test_a_unicast_reaches_only_its_receiver():
    plan = [send(MS, "a", receiver=name) for name in ("c", "a", "nobody")]
    found = ideal({"a": 0, "b": 1, "c": 2}, plan)
    assert (found.pairs, found.results.summary["pairs"]) == (["ac"], 1)


def test_each_receiver_loses_its_own_share():
    found = ideal({"a": 0, "b": 1, "c": 2}, [send(MS, "a")] * 2000, loss=0.3)
    assert found.results.summary["pdr"] == pytest.approx(0.7, abs=0.025)
    assert found.results.summary["packets"]["unheard"] / 2000 == pytest.approx(0.09, abs=0.02)


def test_what_is_in_flight_at_the_end_is_counted_but_heard_by_no_behaviour():
    found = ideal(
        {"a": 0, "b": 1},
        [send(900 * MS, "a"), send(999 * MS, "a")],
        delay_s=0.5,
        stack_delay_s=0.002,
    )
    assert (found.heard, found.results.summary["pdr"], found.refused) == ([], 1, {"run_ended": 1})


def test_a_power_that_it_cannot_honour_draws_a_warning():
    found = ideal({"a": 0, "b": 1}, [send(MS, "a", power_dbm=3)])
    assert "does not change the ideal radio" in found.results.summary["warnings"][0]
