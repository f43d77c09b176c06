"""Beacon intervals against cases worked by hand from the CAM rules, and the neighbour table."""

import itertools
import math
from collections import Counter

import pytest

from ers_bridge.radio import RadioReport
from ers_bridge.vehicles import NeighbourTable
from support.scripted import run

STEP = 100_000_000
BEACON = "ers_bridge.vehicles:AwarenessBeacon"


def sent(script, seconds, timestep=0.1, **options):
    session = run(script, radio=True, behaviours=[BEACON], timestep=timestep, **options)
    times = range(0, round(seconds * 1e9), round(timestep * 1e9))
    return [one for time_ns in times for one in session.step(time_ns).transmissions]


def intervals(pose, seconds, **options):
    """In milliseconds, for one vehicle whose pose is a function of time."""
    times = [one.made_ns for one in sent(lambda time: {"a": pose(time)}, seconds, **options)]
    return [(later - earlier) / 1e6 for earlier, later in itertools.pairwise(times)]


def circling(time, speed, degrees_a_second):
    rate = math.radians(degrees_a_second)
    yaw = 3.0 + rate * time  # passes pi
    x, y = speed / rate * math.sin(yaw), -speed / rate * math.cos(yaw)
    return (x, y, 0, math.remainder(yaw, math.tau), speed)


@pytest.mark.parametrize("timestep", [0.1, 0.02])
@pytest.mark.parametrize(
    ("pose", "interval"),
    [
        (lambda time: (5, 5), 1000),
        (lambda time: (3 * time, 0, 0, 0, 3), 1000),
        (lambda time: (12 * time, 0, 0, 0, 12), 400),  # 3.6 m after 300 ms, 4.8 m after 400
        (lambda time: (45 * time, 0, 0, 0, 45), 100),
        (lambda time: circling(time, 5, 15), 300),  # 3 degrees after 200 ms, 4.5 after 300
        (lambda time: (0, 0, 0, 0, 3 * time), 200),  # 0.3 m/s after 100 ms, 0.6 after 200
    ],
)
def test_steady_motion(pose, interval, timestep):
    found = intervals(pose, 5.5, timestep=timestep)
    assert set(found) == {interval}
    assert len(found) >= 5000 // interval


def test_a_shortened_interval_is_kept_for_three():
    assert intervals(lambda time: (12 * min(time, 0.8),), 4.5) == [400] * 5 + [1000] * 2


def test_exactly_the_threshold_does_not_trigger():
    assert intervals(lambda time: (4.0 * (time > 0.25),), 2.5) == [1000] * 2


def test_a_standing_vehicle_is_entered_only_to_send():
    session = run(lambda time: {"a": ()}, behaviours=[BEACON])
    session.step(0)
    session.step(STEP)
    assert session.world.model.next_event_time() >= 10 * STEP


def test_moving_cars_send_all_over_the_step_with_a_seeded_phase():
    def phases(seed):
        script = lambda time: {f"v{n}": (45 * time, n) for n in range(200)}  # noqa: E731
        return {(one.sender, one.air_ns % STEP) for one in sent(script, 1, seed=seed)}

    assert len(phases(1)) == 200
    tenths = Counter(phase * 10 // STEP for _, phase in phases(1))
    assert len(tenths) == 10
    assert max(tenths.values()) < 40
    assert phases(1) == phases(1) != phases(2)


def test_a_neighbour_expires_three_seconds_after_its_last_beacon():
    session = run(
        lambda time: {"a": (10, 20, 0, 0.5, 0), "b": ()},
        radio=True,
        behaviours=[BEACON, "ers_bridge.vehicles:NeighbourTable"],
    )
    flying, known, last_ns = [], {}, None
    for time_ns in range(0, 70 * STEP, STEP):
        landed = [(n, "b", air_ns + 1000, -70.0) for n, air_ns in flying if air_ns < time_ns - 1000]
        del flying[: len(landed)]
        for one in session.step(time_ns, RadioReport(landed)).transmissions:
            if one.sender == "a" and time_ns < 25 * STEP:
                flying.append((one.packet_id, one.air_ns))
                last_ns = one.air_ns + 1000
        for table in session.world.each_behaviour():
            if isinstance(table, NeighbourTable) and table.neighbours:
                assert table.vehicle_id == "b"
                known[time_ns] = table.neighbours["a"]
    assert known[max(known)] == (10, 20, 0.5, 0, last_ns, -70.0)
    assert max(known) < last_ns + 30 * STEP <= max(known) + STEP
    assert len(known) == (max(known) - min(known)) // STEP + 1
