"""The bridge's vehicles and packets in a real Veins."""

import math
import re

import pytest

from ers_bridge.radio import Packet
from support.processes import free_port
from support.scripted import serve, snapshot

MS = 1_000_000
US = 1_000


def chatter(*senders, count=5, receiver=""):
    """Each sender makes a packet a step, at a moment of its own."""
    return [
        Packet((100 * k + 10 * (i + 1)) * MS, sender, receiver, "", bytes([k, i, 0, 255]) * 50)
        for k in range(count)
        for i, sender in enumerate(senders)
    ]


def exchange(veins, script, packets, *options, until=0.8, retried=False, **settings):
    """Return the run and the receptions, having checked the bridge's counts against Veins' own."""
    received = []
    scene = script if callable(script) else lambda t: script
    with serve(scene, packets=packets, until=until, received=received) as server:
        run = veins.run(server.port, *options, exact="false", **settings)
    assert retried or run.scalar("packetsSent") == run.total("SentPackets")
    heard = run.total("ReceivedBroadcasts") + run.total("ReceivedUnicastPackets")
    assert run.scalar("packetsDelivered") == heard == len(received)
    assert run.scalar("packetsOffered") == run.scalar("packetsSent") + sum(run.refused.values())
    return run, received


def free_space_dbm(metres, milliwatts=20):
    wavelength = 299_792_458 / 5.89e9
    return 10 * math.log10(milliwatts) + 20 * math.log10(wavelength / (4 * math.pi * metres))


def test_cars_50_m_apart_exchange_payloads(veins):
    packets = chatter("a", "b")
    run, received = exchange(veins, {"a": (0, 0), "b": (30, 40)}, packets)
    assert [(r.sender, r.payload, r.made_ns) for r in received] == [
        (p.sender, p.payload, p.made_ns) for p in packets
    ]
    for reception in received:
        assert {reception.sender, reception.receiver} == {"a", "b"}
        assert reception.air_ns == reception.made_ns + 100 * MS
        # 200 bytes and the header take 328 us at 6 Mbit/s, after at most one slot of 13 us.
        assert 328 * US < reception.arrived_ns - reception.air_ns < 343 * US
        assert reception.rssi_dbm == pytest.approx(free_space_dbm(50), abs=0.01)
    assert run.refused == {}


def test_nothing_arrives_at_1500_m(veins):
    run, received = exchange(veins, {"a": (0, 0), "b": (1500, 0)}, chatter("a", "b"))
    assert (run.scalar("packetsSent"), received) == (10, [])


def test_a_packet_reaches_the_nic_at_exactly_its_air_time(release_veins):
    packets = [Packet(12_345_678, "a", "", "", b"x"), Packet(199_999_999, "a", "", "", b"y")]
    run, _ = exchange(release_veins, {"a": (0, 0)}, packets, "--cmdenv-express-mode=false")
    times = re.findall(r"t=(\S+) +Scenario.node\[0\].nic.mac1609_4", run.output)
    assert times[0] == "0.112345678"
    assert "0.299999999" in times


def test_the_road_example_takes_its_power_from_the_command_line(release_veins):
    cars = {"a": (0, 3), "b": (100, 3), "end": (3000, -3)}
    for milliwatts, heard in ((2, 5), (0.01, 0)):
        power = f"--**.txPower={milliwatts}mW"
        run, received = exchange(release_veins, cars, chatter("a"), power, config="Road")
        assert run.scalar("modules") == 3
        expected = [pytest.approx(free_space_dbm(100, milliwatts), abs=0.01)] * heard
        assert [r.rssi_dbm for r in received] == expected


@pytest.mark.parametrize("acks", ["false", "true"])
def test_unicast_reaches_only_its_receiver(veins, acks):
    cars = {"a": (0, 0), "b": (50, 0), "c": (25, 5)}
    packets = [*chatter("a", receiver="b"), Packet(55 * MS, "c", "nobody", "", b"?")]
    # Veins misspells the type of its signal for giving up, which a debug build would check.
    options = [f"--**.useAcks={acks}", "--check-signals=false"]
    run, received = exchange(veins, cars, packets, *options, retried=acks == "true")
    assert [r.receiver for r in received] == ["b"] * 5
    assert run.scalar("packetsSent") == 6
    assert run.total("SentAcknowledgements") == (5 if acks == "true" else 0)


def test_what_the_nic_cannot_take_is_counted(veins):
    burst = [Packet(10 * MS, "a", "", "", bytes([k])) for k in range(10)]
    sizes = [Packet(50 * MS, "a", "", "", bytes(size)) for size in (2304, 2305)]
    cars = {"a": (0, 0), "b": (50, 0)}
    run, received = exchange(veins, cars, burst + sizes, "--**.queueSize=4")
    assert [r.payload for r in received] == [b"\0", b"\1", b"\2", b"\3", bytes(2304)]
    assert run.refused == {"queue_full": 6, "too_large": 1}
    assert run.total("DroppedPacketsInMac") == 6


def test_packets_still_queued_at_the_end_are_not_counted_as_sent(veins):
    packets = [Packet(99 * MS, "a", "", "", bytes(2000))] * 3
    run, _ = exchange(veins, {"a": (0, 0), "b": (9, 0)}, packets, "--sim-time-limit=0.2s")
    assert (run.scalar("packetsSent"), run.refused) == (1, {"run_ended": 2})


@pytest.mark.parametrize("leaver", ["a", "b"])
def test_a_car_is_deleted_in_mid_transmission(veins, leaver):
    def script(t):
        cars = {"a": (0, 0), "b": (50, 0), "c": (0, 50)}
        return {name: pose for name, pose in cars.items() if name != leaver or t < 0.15}

    packets = [Packet(99 * MS, "a", "", "", bytes(2000))] * 3  # each is 2.7 ms on air
    run, received = exchange(veins, script, packets, config="VehicleShadowing")
    if leaver == "a":
        assert sorted(r.receiver for r in received) == ["b", "c"]
        assert run.refused == {"departed_sender": 2}
    else:
        assert [r.receiver for r in received] == ["c"] * 3


def test_a_sender_is_deleted_before_its_frame_has_reached_anyone(veins):
    """The MAC sends on a grid of 13 us. Some of these start within the 6 us before they leave."""
    senders = [f"s{k}" for k in range(13)]

    def script(t):
        step = round(t * 10)
        return {"far": (1900, 0)} | {
            s: (0, k) for k, s in enumerate(senders) if k < step <= k * 2 + 2
        }

    packets = [
        Packet((2 * k + 2) * 100 * MS - 12 * US, s, "", "", b"x") for k, s in enumerate(senders)
    ]
    run, _ = exchange(veins, script, packets, "--**.txPower=2000mW", until=3)
    assert run.scalar("despawned") == 13
    assert run.scalar("packetsDelivered") > 0


def test_the_last_car_leaves_and_others_come(veins):
    def script(t):
        return {} if 0.15 < t < 0.35 else {"a": (0, 0), "b": (50, 0)}

    run, received = exchange(veins, script, chatter("a", count=6), config="VehicleShadowing")
    assert [len(step) for step in run.steps.values()] == [2, 2, 0, 0, 2, 2, 2, 2, 2]
    assert {r.made_ns // MS for r in received} >= {10, 410, 510}


def test_buildings_block_the_signal(veins):
    """The example's block covers x 100 to 160 and y 10 to 70."""
    cars = {"a": (90, 40), "behind": (170, 40), "clear": (90, -40)}
    _, open_country = exchange(veins, cars, chatter("a"))
    run, town = exchange(veins, cars, chatter("a"), config="Buildings")
    assert {r.receiver for r in open_country} == {"behind", "clear"}
    assert {r.receiver for r in town} == {"clear"}
    assert run.scalar("buildingsLoaded") == 1


def test_vehicles_block_the_signal_by_their_size(veins):
    def strength(size, config="VehicleShadowing", y=0):
        cars = {"a": (0, 0), "b": (60, 0), "between": (35, y)}
        scene = snapshot(cars, sizes={"between": size})
        _, received = exchange(veins, scene, chatter("a", count=1), config=config, until=0.2)
        return next(r.rssi_dbm for r in received if r.receiver == "b")

    bus, free = (12, 2.5, 3.2), pytest.approx(free_space_dbm(60), abs=0.01)
    assert strength(bus, "Radio") == free
    assert strength(bus, y=1.3) == free
    assert strength(bus, y=1.2) < strength((0, 0, 0)) - 10 < free_space_dbm(60) - 11


def test_yaw_of_a_quarter_turn_moves_a_car_up_the_screen(veins):
    """With setHostSpeed, Veins carries a car on between steps, along its heading."""
    cars = {"a": (0, 0, 0, math.pi / 2, 100), "north": (0, 20), "south": (0, -20)}
    packets = [Packet(50 * MS, "a", "", "", b"x")]
    run, received = exchange(veins, cars, packets, "--**.setHostSpeed=true")
    assert {name: row.pose[1] for name, row in run.steps["0"].items()} == {
        "a": 3500,
        "north": 3480,
        "south": 3520,
    }
    assert {r.receiver: r.rssi_dbm for r in received} == {
        "north": pytest.approx(free_space_dbm(15), abs=0.02),
        "south": pytest.approx(free_space_dbm(25), abs=0.02),
    }


@pytest.mark.parametrize("origin", [(691_000, 5_334_000), (-20_000, -7_000)])
@pytest.mark.parametrize("use_z", [False, True])
def test_poses_go_through_the_origin(veins, origin, use_z):
    def script(t):
        return {"a": (origin[0] + 10.1 + t, origin[1] - 20.2 - t, 503 + t, t - 3, -1.0)}

    settings = {"originX": f"{origin[0]}m", "originY": f"{origin[1]}m", "originZ": "500m"}
    if use_z:
        settings["useZ"] = "true"
    run, _ = exchange(veins, script, [], until=0.3, **settings)
    assert len(run.steps) == 4
    for when, step in run.steps.items():
        x, y, z, yaw, speed = script(float(when))["a"]
        assert step["a"].pose == (
            x - origin[0],
            origin[1] - y,
            z - 500 if use_z else 0,
            -yaw,
            speed,
        )


def test_a_car_outside_the_playground_is_left_out_until_it_returns(veins):
    def script(t):
        x = 3500 if 0.15 < t < 0.45 else 3499.5  # the far edge itself is outside
        return {"a": (x, 0), "b": (3450, 0), "never": (0, 1e7 * t + 4000)}

    run, received = exchange(veins, script, chatter("a"))
    modules = [step["a"].module if "a" in step else None for step in run.steps.values()]
    assert modules == ["node[0]"] * 2 + [None] * 3 + ["node[2]"] * 4
    assert run.scalar("posesLeftOut") == 3 + 9
    assert [r.made_ns // MS for r in received] == [10, 410]
    assert run.refused == {"outside_playground": 3}
    assert run.output.count("outside the playground") == 1
    assert "'never' is at (500, -500, 0)" in run.output
    assert "Change the manager's originY." in run.output


def test_a_position_offset_needs_a_margin(release_veins):
    offset = "--**.hostPositionOffset=2m"
    with serve(lambda t: {"a": (-499, 0), "b": (0, 0)}, until=0) as server:
        assert "playgroundMargin above" in release_veins.run(server.port, offset, status=1).output
        run = release_veins.run(server.port, offset, playgroundMargin="2.5m")
    assert {name: row.pose[0] for name, row in run.steps["0"].items()} == {"b": 498}


def test_a_stock_application_beacons_with_a_roadside_unit(veins, odd_ids):
    cars = {odd_ids[3]: (80, 0), odd_ids[4]: (120, 0), "far": (3000, 0)}
    with serve(lambda t: cars, until=0.9) as server:
        run = veins.run(server.port, "--cmdenv-fake-gui=true", config="Beacons")
    hosts = ["node[0]", "node[1]", "node[2]", "rsu[0]"]
    assert [run.scalar("generatedBSMs", f"{host}.appl") for host in hosts] == [10] * 4
    assert [run.scalar("receivedBSMs", f"{host}.appl") for host in hosts] == [20, 20, 0, 20]
    assert [run.scalar(axis, "rsu[0].veinsmobility") for axis in "xyz"] == [600, 3520, 0]


def test_a_roadside_unit_outside_the_playground_is_an_error(release_veins):
    run = release_veins.run(free_port(), "--*.rsu[0].x=-600m", config="Beacons", status=1)
    assert "The roadside unit is at (-100, 3520, 0)" in run.output


@pytest.mark.parametrize(
    ("polygon", "message"),
    [
        ('type="building" shape="0,0 1;1"', "has the point '1;1'"),
        ('type="building" shape="0,0"', "fewer than two points"),
        ('type="building" shape="11.3,44.4 11.4,44.5" geo="1"', "longitude and latitude"),
        ('type="house" shape="0,0 1,1,5 2,0"', "Add one of 'house'"),
    ],
)
def test_buildings_that_cannot_be_used_are_named(release_veins, tmp_path, polygon, message):
    path = tmp_path / "town.poly.xml"
    path.write_text(f'<additional><poly id="p" {polygon}/></additional>')
    buildings = f'xmldoc("{path}")'
    run = release_veins.run(free_port(), config="Buildings", buildings=buildings, status=1)
    assert message in run.output


def test_polygons_with_no_attenuation_are_listed_and_block_nothing(release_veins, tmp_path):
    path = tmp_path / "town.poly.xml"
    path.write_text(
        '<additional><poly id="p" type="park" shape="10,-9 20,-9 20,9 10,9"/>'
        '<poly id="q" type="building" shape="0,50 9,50 9,60"/></additional>'
    )
    settings = {"config": "Buildings", "buildings": f'xmldoc("{path}")'}
    run, received = exchange(release_veins, {"a": (0, 0), "b": (50, 0)}, chatter("a"), **settings)
    assert "polygons of type 'park' block no signal" in run.output
    assert run.scalar("buildingsLoaded") == 1
    assert received[0].rssi_dbm == pytest.approx(free_space_dbm(50), abs=0.01)


def test_a_car_with_another_application_has_no_radio(release_veins):
    other = '--*.node[0].applType="org.car2x.veins.modules.application.traci.MyVeinsApp"'
    options = [other, "--**.sendBeacons=false"]
    run, _ = exchange(release_veins, {"a": (0, 0), "b": (2000, 0)}, chatter("a", "b"), *options)
    assert (run.scalar("packetsSent"), run.refused) == (5, {"no_radio": 5})


@pytest.mark.parametrize("resolution", ["ns", "fs"])
def test_another_resolution_than_ps_is_refused(release_veins, resolution):
    run = release_veins.run(free_port(), f"--simtime-resolution={resolution}", status=1)
    assert "Veins needs simtime-resolution = ps" in run.output


def test_20_mw_reach_about_730_m(release_veins):
    cars = {"a": (0, 0), "near": (600, 0), "edge": (730, 0), "far": (900, 0)}
    _, received = exchange(release_veins, cars, chatter("a", count=50), until=5.3)
    heard = [r.receiver for r in received]
    assert (heard.count("near"), heard.count("far")) == (50, 0)
    assert 10 < heard.count("edge") < 40


@pytest.mark.parametrize(
    ("option", "blocking"),
    [
        ("hostPositionOffset=0m", [-5, 5]),
        ("hostPositionOffset=1m", [-5, 5]),
        ("positionIsFrontBumper=true", [5, 7]),
    ],
)
def test_an_obstacle_lies_around_its_position(release_veins, option, blocking):
    """A bus of 12 m heads north, across a line of sight that runs east."""

    def blocks(y):
        scene = snapshot(
            {"a": (0, 0), "b": (60, 0), "bus": (30, y, 0, math.pi / 2)},
            sizes={"bus": (12, 2.5, 3.2)},
        )
        settings = {"config": "VehicleShadowing", "until": 0.2}
        _, received = exchange(
            release_veins, scene, chatter("a", count=1), f"--**.{option}", **settings
        )
        return next(r.rssi_dbm for r in received if r.receiver == "b") < free_space_dbm(60) - 3

    assert [y for y in (-7, -5, 5, 7) if blocks(y)] == blocking


def test_a_packets_priority_picks_its_queue(veins):
    """While the first is on air, the others queue up."""
    plan = [(b"long" * 500, 4), (b"background", 1), (b"dropped", 1), (b"voice", 7)]
    packets = [Packet(10 * MS + k * 100 * US, "a", "", "", *one) for k, one in enumerate(plan)]
    run, received = exchange(veins, {"a": (0, 0), "b": (9, 0)}, packets, "--**.queueSize=1")
    assert [r.payload[:4] for r in received] == [b"long", b"voic", b"back"]
    assert run.refused == {"queue_full": 1}


def test_a_packet_can_have_its_own_power(veins):
    packets = [Packet(ms * MS, "a", "", "", b"", None, dbm) for ms, dbm in ((10, 0.0), (20, None))]
    _, received = exchange(veins, {"a": (0, 0), "b": (50, 0)}, packets)
    expected = [free_space_dbm(50, 1), free_space_dbm(50, 20)]
    assert [r.rssi_dbm for r in received] == pytest.approx(expected, abs=0.1)
