"""When packets go on air in a real Veins: the awareness beacons, and those on a step's edge."""

import itertools
import math

from ers_bridge.radio import Packet
from ers_bridge.vehicles import AwarenessBeacon
from support.scripted import name_of, serve

MS = 1_000_000
STEP = 100 * MS


def heard_by_listener(veins, cars, until, **options):
    """Return when a car that stands at (50, 0) received from each of the others."""
    received = []

    def script(t):
        return cars(t) | {"listener": (50, 0)}

    with serve(script, until=until, received=received, **options) as server:
        veins.run(server.port, trace=False, exact="false")
    times = {name: [] for name in cars(0)}
    for reception in received:
        if reception.receiver == "listener":
            times[reception.sender].append(reception.arrived_ns)
    return times


def test_intervals_are_those_of_the_cam_rules(release_veins):
    def cars(t):
        turned = t * 5 / 20  # 1.43 degrees a step, through the wrap at 180
        return {
            "standing": (0, 10),
            "12 m/s": (12 * t, 20, 0, 0, 12),  # 4.8 m is the first distance past 4 m
            "45 m/s": (45 * t, 30, 0, 0, 45),
            "curve": (20 * math.sin(turned), -20 * math.cos(turned), 0, yaw(3 + turned), 5),
        }

    def yaw(angle):
        return math.remainder(angle, math.tau)

    times = heard_by_listener(release_veins, cars, 3.5, behaviours=[name_of(AwarenessBeacon)])
    intervals = {
        name: {round((later - earlier) / MS) for earlier, later in itertools.pairwise(arrivals)}
        for name, arrivals in times.items()
    }
    assert intervals == {"standing": {1000}, "12 m/s": {400}, "45 m/s": {100}, "curve": {300}}


def forty_cars(t):
    return {f"car{k}": (45 * t, k, 0, 0, 45) for k in range(40)}


def check_spread(times, least):
    arrivals = list(itertools.chain(*times.values()))
    assert len(arrivals) >= least
    fifths = [sum(time % STEP * 5 // STEP == fifth for time in arrivals) for fifth in range(5)]
    assert min(fifths) > len(arrivals) / 20


def test_beacons_of_moving_cars_spread_across_the_step(release_veins):
    times = heard_by_listener(release_veins, forty_cars, 0.5, behaviours=[name_of(AwarenessBeacon)])
    check_spread(times, least=190)  # of 200


def test_packets_made_on_a_steps_edge_do_not_collide(release_veins):
    packets = [Packet(STEP, name, "", "", bytes(200)) for name in forty_cars(0)]
    check_spread(heard_by_listener(release_veins, forty_cars, 0.4, packets=packets), least=38)
