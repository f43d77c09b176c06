"""Veins and INET are on the channel of the built-in radios, and tell their causes of loss."""

import numpy as np
import pytest

from ers_bridge import study
from support.frameworks import churn, radio_of, scalars
from support.scenarios import MS, US, exchange, send, standing, write_trace

FINE = {"sensing_dbm": -100, "noise_dbm": -120}


@pytest.fixture(params=["veins", "inet"])
def radio(request):
    return radio_of(request.param) | {"shadowing_db": 0}


def hillside(links):
    return 60 + 20 * np.log10(links["distance_m"]) + np.where(links["line_of_sight"], 0, 7)


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"path_loss": "two_ray", "antenna_height_by_type": {"truck": 3}},
        {"path_loss": "tr37885_highway", "antenna_pattern_by_type": {"car": [[0, 3], [180, -5]]}},
        {"path_loss": "tr37885_urban", "shadowing_distance_m": 25},
        {"path_loss": f"{__name__}:hillside"},
    ],
)
def test_each_link_has_the_power_that_it_has_on_the_built_in_radio(radio, tmp_path, keys):
    def script(time):
        return {"a": (30 * time, 0), "truck": (60, 0), "b": (150 - 9 * time, 1), "c": (20, 70)}

    town = tmp_path / "town.xml"
    town.write_text(
        '<a><poly shape="0,30 50,30 50,35 0,35"><param key="height" value="4"/></poly></a>'
    )
    trace = write_trace(tmp_path / "cars.csv", script, np.arange(11) / 10, {"truck": "truck"})
    scenario = {"sources": [trace], "fixed": standing(mast=(10, -200, 12)), "seed": 5}
    plan = [send((n * 45 + 1) * MS, ("a", "b", "mast")[n % 3]) for n in range(21)]
    keys = keys | FINE | {"shadowing_db": 3, "buildings": town}

    def powers(radio):
        heard = exchange({}, plan, radio=radio | keys, **scenario).heard
        return {(frame.packet_id, frame.receiver): frame.rssi_dbm for frame in heard}

    built_in = powers({})
    assert len(built_in) > 60
    assert powers(radio) == pytest.approx(built_in, abs=0.05)  # INET adds the noise


def test_the_powers_are_those_of_the_built_in_radio_far_from_the_origin(radio):
    places = {"a": 691_000, "high": (691_000, 30, 40), "far": 690_800, "out": 688_000}
    plan = [send(MS, "a"), send(5 * MS, "a", receiver="far", power_dbm=22), send(19 * MS, "high")]
    keys = {"power_by_id": {"high": 10}, "noise_dbm": -120}

    def powers(radio):
        heard = exchange(places, plan, radio=radio | keys).heard
        return {(frame.packet_id, frame.receiver): frame.rssi_dbm for frame in heard}

    built_in = powers({})
    assert len(built_in) == 5
    assert powers(radio) == pytest.approx(built_in, abs=0.01)


def test_a_frame_goes_as_far_as_the_channel_carries_it(radio):
    places = {"tower": (0, 0, 60), "drone": (4000, 0, 100), "out": (0, 9000)}
    found = exchange(places, [send(MS, "tower", power_dbm=40)], radio=radio)
    assert found.pairs == ["towerdrone"]


def test_shadowing_and_fading_of_each_frame_keep_their_moments(radio):
    plan = [send(n * 600 * US + 1, "a", 0) for n in range(1500)]

    def powers(plan, **keys):
        heard = exchange({"a": 0, "b": 9}, plan, radio=radio | keys).heard
        return np.array([frame.rssi_dbm for frame in heard])

    (mean,) = powers(plan[:1])
    shadowed = powers(plan, shadowing_db=3, shadowing_distance_m=0)
    assert (shadowed - mean).std() == pytest.approx(3, abs=0.2)
    assert (10 ** ((powers(plan, nakagami_m=1) - mean) / 10)).mean() == pytest.approx(1, abs=0.08)


def test_an_access_point_has_the_height_and_the_pattern_of_its_unit():
    fixed = [{"id": "ap", "type": "ap", "x": 0, "y": 0, "z": 6}, *standing(a=20, b=-300)]
    keys = {"shadowing_db": 0, "antenna_pattern_by_type": {"ap": 2}, "power_dbm": 20}
    keys |= {"frequency_ghz": 2.412, "noise_dbm": -120}
    (direct,) = exchange({}, [send(MS, "ap", receiver="b")], radio=keys, fixed=fixed).heard
    radio = radio_of("inet") | keys | {"mode": "ap", "rate_mbps": 6}
    plan = [send(1200 * MS, "a", receiver="b")]
    (relayed,) = exchange({}, plan, radio=radio, fixed=fixed, duration_s=1.5).heard
    assert relayed.rssi_dbm == pytest.approx(direct.rssi_dbm, abs=0.001)


def test_a_roadside_unit_of_veins_own_is_on_the_channel(tmp_path):
    beacons = 'applType = "org.car2x.veins.modules.application.traci.MyVeinsApp"'
    ini = ["*.numRoadsideUnits = 1", "*.rsu[0].x = 20m", "*.rsu[0].y = 0m", f"*.rsu[0].{beacons}"]
    ini += ['*.rsu[0].nicType = "ers_bridge.veins.ChannelNic"', "*.rsu[0].appl.sendBeacons = true"]
    ini += ["*.rsu[0].appl.beaconInterval = 0.1s"]
    radio = radio_of("veins") | {"ini": ini, "antenna_pattern_by_type": {"car": 1}}
    exchange({"a": 0, "far": 3000}, [send(MS, "a")], radio=radio, output=tmp_path)
    assert sorted(scalars(tmp_path, "ReceivedBroadcasts")) == [0, 1, 11]  # the run drains for 0.1 s


@pytest.mark.parametrize(
    ("places", "plan", "losses"),
    [
        ({"a": 0, "b": 400}, [send(MS, "a")], {"too_weak": 1}),
        # b cannot hear a, and so sends through its frame.
        (
            {"a": 0, "b": 200},
            [send(MS, "b", 1000, power_dbm=0), send(1500 * US, "a", 10)],
            {"too_weak": 1, "sending": 1},
        ),
        # The ends are hidden from each other.
        (
            {"a": 0, "b": 200, "c": 400},
            [send(MS, "a", 1000), send(1500 * US, "c")],
            {"too_weak": 2, "collision": 1, "busy_receiving": 1},
        ),
    ],
)
def test_each_loss_has_its_cause(radio, places, plan, losses):
    assert exchange(places, plan, radio=radio).losses == losses


def test_a_frame_that_noise_alone_destroys_is_too_weak(radio):
    found = exchange({"a": 0, "b": 260}, [send(MS, "a")], radio=radio | {"rate_mbps": 27})
    assert found.losses == {"too_weak": 1}


def test_a_unicast_that_a_further_attempt_delivers_is_no_loss(radio):
    places = {"a": 0, "b": 200, "c": 400}
    plan = [send(MS, "a", receiver="b"), send(500 * MS, "c", 1000)]
    plan.append(send(500_500 * US, "a", receiver="b"))
    found = exchange(places, plan, radio=radio)
    assert (found.pairs, found.losses) == (["ab", "ab"], {"too_weak": 1, "collision": 1})


def test_a_unicast_whose_every_attempt_fails_is_one_loss():
    """The remainder is only what a cannot hear of c, so the unicast has exactly one cause."""
    plan = [send(MS, "c", 2000)] * 60 + [send(5 * MS, "a", 1000, receiver="b")]
    radio = radio_of("veins") | {"shadowing_db": 0}
    found = exchange({"a": 0, "b": 200, "c": 400}, plan, radio=radio)
    assert ("ab" in found.pairs, found.losses["too_weak"]) == (False, 60)


def test_the_causes_add_up_while_cars_come_and_go(radio, tmp_path):
    delivery = study.run(churn(tmp_path, 12) | {"radio": radio, "duration_s": 3}).delivery
    lost = np.array([column for name, column in delivery.items() if name.startswith("lost_")])
    assert (lost >= 0).all()
    assert lost[1:].sum() > 0
    assert (lost.sum(axis=0) == delivery["pairs"] - delivery["received"]).all()


def test_a_network_that_forwards_names_no_causes():
    found = exchange({"a": 0, "b": 400}, [send(MS, "a")], radio=radio_of("inet") | {"mode": "aodv"})
    assert (found.results.summary["pdr"], found.losses) == (0, {})
