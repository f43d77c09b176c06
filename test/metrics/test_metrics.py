"""Each metric on a case worked by hand, and all of them against plain loops."""

import math
import random
from collections import Counter

import numpy as np
import pytest

from ers_bridge.vehicles import Behaviour
from support.scenarios import MS, at, exchange, rows, send, write_trace

IDEAL = {"model": "ideal", "range_m": 60, "delay_s": 0.002}


def test_delivery_counts_every_equipped_vehicle_for_a_broadcast_and_one_for_a_unicast():
    places = {"a": 0, "b": 25, "c": 25.5, "d": (0, 48, 64), "far": 2000}
    found = exchange(places, [send(MS, "a"), send(MS, "a", receiver="d")], radio=IDEAL).results
    assert rows(found.delivery, *found.delivery) == [
        (0, 25, 1, 1, 1),
        (25, 50, 1, 1, 1),
        (75, 100, 2, 0, 0),
    ]
    assert (found.summary["pdr"], found.summary["pairs_beyond_max_m"]) == (0.5, 1)


def test_the_distance_is_that_when_the_packet_went_on_air(tmp_path):
    def script(time):
        return {"a": (0, 0), "b": (100 * time, 0)} | ({"late": (5, 0)} if time > 0.25 else {})

    trace = write_trace(tmp_path / "t.csv", script, [n / 10 for n in range(11)])
    radio = IDEAL | {"stack_delay_s": 0.1, "delay_s": 0.3}
    found = exchange({}, [send(150 * MS, "a")], sources=[trace], radio=radio, measure={"bin_m": 5})
    assert rows(found.results.delivery, "to_m", "pairs", "received") == [(20, 1, 1)]


def test_only_chosen_senders_and_times_are_measured():
    plan = [send(time * MS, name) for name in "ab" for time in (499, 500)]
    measure = {"after_s": 0.5, "senders_within": [-1, -1, 1, 1], "bin_m": 20, "max_m": 30}
    found = exchange({"a": 0, "b": 28}, plan, radio=IDEAL, measure=measure).results
    assert rows(found.delivery, "from_m", "to_m", "pairs", "received") == [(20, 30, 1, 1)]
    assert found.latency["receptions"].tolist() == [1]
    assert rows(found.busy, "time_s", "stations")[0] == (0.6, 1)


def test_latency_and_busy_ratio():
    """Frames of 30 and 720 bytes take 136 µs and 1,056 µs."""
    plan = [send(MS, "a", 30), send(20 * MS, "a", 30), send(150 * MS, "b", 720)]
    found = exchange({"a": 0, "b": 10, "far": 5000}, plan, duration_s=0.2).results
    assert np.array(rows(found.latency, *found.latency)) == pytest.approx(
        np.array([(136e-6, 2, 2 / 3), (1056e-6, 1, 1)])
    )
    expected = [(0.1, 3, 0.00272 * 2 / 3, 0.00272), (0.2, 3, 0.01056 * 2 / 3, 0.01056)]
    assert np.array(rows(found.busy, *found.busy)) == pytest.approx(np.array(expected))
    assert found.summary["busy_ratio"] == pytest.approx(0.01328 / 3)


def test_what_behaviours_record_stays_text_in_a_spreadsheet(tmp_path):
    names = ["=1+1", 'a,"b"\r\n', "'quoted", "速さ"]

    class Recorder(Behaviour):
        def on_spawn(self):
            for number, name in enumerate(names):
                at(number * MS, lambda name=name, n=number: self.record(name, np.int8(-n)))

        def on_finish(self):
            self.record("end", True)

    found = exchange({"@a": 0}, [], behaviours={"it": {"use": Recorder}}, output=tmp_path).results
    expected = [(n / 1000, "@a", name, -n) for n, name in enumerate(names)] + [(1, "@a", "end", 1)]
    assert rows(found.metrics, "time_s", "vehicle", "name", "value") == expected
    assert (tmp_path / "metrics.csv").read_text("utf-8").splitlines()[1] == "0.0,'@a,'=1+1,0.0"
    assert found.summary["metrics"]["速さ"] == {"count": 1, "mean": -3, "min": -3, "max": -3}


@pytest.mark.slow
def test_the_columns_agree_with_plain_loops_over_a_moving_crowd(tmp_path):
    draws = random.Random(3)
    cars = {
        f"v{n}": [
            draws.uniform(0, 1500),
            draws.uniform(0, 300),
            draws.uniform(-40, 40),
            draws.uniform(-1, 1),
        ]
        for n in range(400)
    }

    def script(time):
        return {
            name: (x + speed * time, y)
            for name, (x, y, speed, when) in cars.items()
            if when < time + 0.05 < when + 1.5
        }

    times = [n / 10 for n in range(11)]
    plan = [send(draws.randrange(900 * MS), name) for name in cars for _ in range(8)]
    plan = [one for one in plan if one[1] in script(one[0] // (100 * MS) / 10)]
    radio = {"model": "ideal", "range_m": 120, "loss": 0.2, "delay_s": 0.0}
    trace = write_trace(tmp_path / "t.csv", script, times)
    found = exchange({}, plan, sources=[trace], radio=radio, measure={"bin_m": 40, "max_m": 200})

    scenes = [script(time) for time in times]
    pairs, received = Counter(), Counter()
    for time_ns, sender, _, _ in plan:
        scene = scenes[time_ns // (100 * MS)]
        pairs.update(
            math.ceil(math.dist(scene[sender], scene[name]) / 40)
            for name in scene
            if name != sender
        )
    for one in found.heard:
        scene = scenes[one.air_ns // (100 * MS)]
        number = math.ceil(math.dist(scene[one.sender], scene[one.receiver]) / 40)
        received[number] += 1

    results = found.results
    assert rows(results.delivery, "pairs", "received") == [
        (pairs[n], received[n]) for n in range(1, 6)
    ]
    assert results.summary["pairs_beyond_max_m"] == pairs.total() - results.summary["pairs"]
