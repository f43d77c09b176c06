"""Age and gap on cases worked by hand, and against a plain loop over each link."""

import itertools
import math
import random
from collections import defaultdict

import numpy as np
import pytest

from ers_bridge import study
from support.scenarios import MS, exchange, rows, send, standing, write_trace

IDEAL = {"model": "ideal", "range_m": 60, "delay_s": 0.002}


def test_the_age_rises_between_receptions_and_after_the_last():
    """From 3 to 105 ms, from 5 to 305 ms, from 5 to 105 ms, and from 5 to 490 ms."""
    plan = [send(time * MS, "a") for time in (10, 110, 410, 510)]
    radio, measure = IDEAL | {"stack_delay_s": 0.003}, {"stale_after_s": 0.2}
    found = exchange({"a": 0, "b": 10}, plan, radio=radio, measure=measure).results
    area = 0.102 * 0.054 + 0.3 * 0.155 + 0.1 * 0.055 + 0.485 * 0.2475
    ages = area / 0.987, 0.49 - 0.05 * 0.987
    gaps = 0.985 / 4, 0.485
    (row,) = rows(found.age, *found.age)
    assert row == pytest.approx((0, 25, 4, *ages, *gaps, 0.987, (0.105 + 0.29) / 0.987))


def test_a_message_that_is_overtaken_does_not_raise_the_age():
    plan = [send(MS, "a", 2000), send(2 * MS, "a", priority=1), send(3 * MS, "a", priority=7)]
    found = exchange({"a": 0, "b": 10}, plan, measure={"after_s": 0.1})
    assert [heard.made_ns // MS for heard in found.heard] == [1, 3, 2]
    assert found.results.summary["age_mean_s"] == pytest.approx(0.55 - 0.003)


def test_two_cars_that_lose_contact_go_on_ageing(tmp_path):
    def script(time):
        return {"a": (0, 0), "b": (50 if time < 2 else 400, 0)}

    trace = write_trace(tmp_path / "t.csv", script, [n / 10 for n in range(301)])
    found = study.run({"sources": [trace], "radio": IDEAL})
    assert rows(found.age, "to_m", "age_mean_s", "gap_mean_s", "stale_share") == [
        pytest.approx((50, 0.053, 0.1, 0), abs=0.003),
        pytest.approx((400, 14.05, 28.05, 27 / 28), rel=0.005),
    ]
    assert found.summary["age_mean_s"] == pytest.approx(13.1, abs=0.1)
    assert found.summary["age_within_100m_s"] == pytest.approx(0.053, abs=0.003)


def test_only_those_whom_a_packet_was_meant_for_are_links():
    plan = [send(100 * MS, "a", receiver="far")]
    found = exchange({"a": 0, "near": 10, "far": 200}, plan, radio=IDEAL, duration_s=4.1).results
    assert rows(found.age, "to_m", "link_time_s", "age_mean_s", "gaps", "gap_mean_s") == [
        pytest.approx((200, 4, 2, 1, 4))
    ]


def test_the_timestep_changes_nothing_for_standing_vehicles():
    draws = random.Random(1)
    plan = [send(draws.randrange(3000 * MS), name) for name in "abc" for _ in range(20)]
    places, radio = {"a": 0, "b": 40, "c": 90}, IDEAL | {"loss": 0.3}
    first, *others = (
        exchange(places, plan, radio=radio, duration_s=3, timestep=timestep).results.age
        for timestep in (0.1, 0.01, 1.0)
    )
    assert len(first["gaps"]) == 2
    for other in others:
        assert np.array(rows(other, *other)) == pytest.approx(np.array(rows(first, *first)))


def test_without_the_compiled_module_the_other_figures_remain(monkeypatch):
    monkeypatch.setattr("ers_bridge.metrics._age.why_not_compiled", lambda: "install it")
    summary = study.run({"fixed": standing(a=0, b=9), "duration_s": 1, "radio": IDEAL}).summary
    assert (summary["pdr"], summary["age_mean_s"]) == (1, None)
    assert summary["warnings"] == ["the age of information is not measured: install it"]


def plain_links(scenes, plan, heard, bin_m, max_m, after_ms, stale_ms):
    """Walk through each link, a millisecond at a time. Return the ages and gaps by bin's end."""
    ages, gaps, arrivals = defaultdict(list), defaultdict(list), defaultdict(list)
    for packet in heard:
        arrivals[packet.sender, packet.receiver, packet.arrived_ns // MS].append(
            packet.made_ns // MS
        )
    sent = {(name, options.get("receiver"), time_ns // MS) for time_ns, name, _, options in plan}
    end_ms = 100 * (len(scenes) - 1)
    for a, b in itertools.permutations(sorted(set().union(*scenes)), 2):
        newest = since = to_m = None
        for ms in range(end_ms + 1):
            scene = scenes[ms // 100]
            metres = math.dist(scene[a], scene[b]) if a in scene and b in scene else math.inf
            if metres <= max_m:
                to_m = math.ceil(metres / bin_m) * bin_m
            if metres > max_m or ms == end_ms:
                if newest is not None and ms - since > stale_ms and ms >= after_ms:
                    gaps[to_m].append(ms - since)
                newest = None
                continue
            if newest is None and ((a, None, ms) in sent or (a, b, ms) in sent):
                newest, since, was_heard = ms, ms, False
            if newest is None:
                continue
            for made in arrivals.get((a, b, ms), ()):
                if ms >= after_ms and (was_heard or ms - since > stale_ms):
                    gaps[to_m].append(ms - since)
                newest, since, was_heard = max(newest, made), ms, True
            if ms >= after_ms:
                ages[to_m].append(ms + 0.5 - newest)
    return ages, gaps


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_tables_agree_with_a_plain_loop(tmp_path, seed):
    draws = random.Random(seed)
    cars = {
        f"v{n}": (draws.uniform(0, 200), draws.uniform(-90, 90), draws.uniform(-1.5, 1.5))
        for n in range(9)
    }

    def script(time):
        return {"mast": (100, 7)} | {
            name: (round(x + speed * time, 2), 0)
            for name, (x, speed, start) in cars.items()
            if start < time < start + 2.5
        }

    times = [n / 10 for n in range(31)]
    scenes, plan = list(map(script, times)), []
    for ms in draws.sample(range(2900), 150):
        name, other = draws.choice(list(scenes[ms // 100])), draws.choice(list(scenes[ms // 100]))
        options = {"channel": "first" if ms < 500 else draws.choice(["first", "second"])}
        if name in ("v1", "v2"):
            options["receiver"] = other
        if name != "v0" and name != options.get("receiver"):
            plan.append(send(ms * MS, name, **options))
    measure = {"bin_m": 30, "max_m": 120, "after_s": 0.35, "stale_after_s": 0.4, "at_m": [60]}
    found = exchange(
        {},
        plan,
        sources=[write_trace(tmp_path / "t.csv", script, times)],
        radio=IDEAL | {"range_m": 80, "loss": 0.3, "delay_s": 0.03},
        measure=measure,
        duration_s=3,
    )

    for channel in (None, "first", "second"):
        table, figures = found.results.age, found.results.summary
        if channel:
            table, figures = found.results.age_by_channel, figures["channels"][channel]
            table = {key: column[table["channel"] == channel] for key, column in table.items()}
        own = [entry for entry in plan if channel in (None, entry[3]["channel"])]
        heard = [packet for packet in found.heard if channel in (None, packet.channel)]
        ages, gaps = plain_links(scenes, own, heard, 30, 120, 350, 400)
        assert table["to_m"].tolist() == sorted(ages)
        for number, to_m in enumerate(sorted(ages)):
            row = {key: column[number] for key, column in table.items()}
            age, gap = np.array(ages[to_m]) / 1e3, np.sort(gaps[to_m]) / 1e3
            assert (row["link_time_s"], row["age_mean_s"], row["stale_share"]) == pytest.approx(
                (len(age) / 1e3, age.mean(), (age > 0.4).mean())
            )
            assert row["age_p95_s"] == pytest.approx(np.quantile(age, 0.95), rel=0.01)
            assert (row["gaps"], row["gap_mean_s"]) == pytest.approx((len(gap), gap.mean()))
            assert row["gap_p95_s"] == pytest.approx(gap[math.ceil(0.95 * len(gap)) - 1], rel=0.01)
        near, _ = plain_links(scenes, own, heard, 60, 60, 350, 400)
        assert figures["age_within_60m_s"] == pytest.approx(np.mean(near[60]) / 1e3)
