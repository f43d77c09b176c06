"""A vehicle's type gives its station type, in its own messages and in others' CPMs."""

import pytest

from ers_bridge import study
from ers_bridge.its._station_types import STATION_TYPES, station_type
from ers_bridge.protocol import BridgeError
from support.its import heard_by, service

TYPES = {
    "car": "passengerSUV personal_car motorway_car car_business passenger2a veh_passenger Cars"
    " DEFAULT_VEHTYPE DEFAULT_TAXITYPE private hov evehicle vehicle.tesla.model3"
    " vehicle.ue4.audi.tt",
    "emergency": "police_pursuit vehicle.carlamotors.firetruck vehicle.ford.ambulance FireTruck"
    " vehicle.dodge.charger_police_2020 authority",
    "truck": "HGV truck_truck delivery_truck vehicle.carlamotors.european_hgv"
    " vehicle.carlamotors.carlacola",
    "van": "delivery passenger/van light_truck vehicle.mercedes.sprinter vehicle.volkswagen.t2",
    "bus": "bus buses pt_bus coach public_transport vehicle.mitsubishi.fusorosa",
    "pedestrian": "person pedestrian DEFAULT_PEDTYPE ped_pedestrian walker.pedestrian.0001",
    "bicycle": "DEFAULT_BIKETYPE delivery_bike vehicle.bh.crossbike vehicle.gazelle.omafiets",
    "motorcycle": "motorcycle motor_bike vehicle.harley-davidson.low_rider vehicle.yamaha.yzf",
    "rsu": "rsu RSU1 RoadSideUnit",
    "trailer": "truck/semitrailer",
    "unknown": "advanced cargo trampoline rail rail_car ship DEFAULT_CONTAINERTYPE",
}


@pytest.mark.parametrize("name", TYPES)
def test_types_are_known_by_whole_words(name):
    found = {text: station_type(text) for text in TYPES[name].split()}
    assert found == dict.fromkeys(found, STATION_TYPES[name])


def scenario(**keys):
    types = {"1": "shuttle_a", "2": "shuttle_b", "3": "police_pursuit"}
    return {
        "fixed": [{"id": "ear", "x": 0, "y": 0}]
        + [{"id": name, "type": kind, "x": 9 * int(name), "y": 9} for name, kind in types.items()],
        "duration_s": 0.5,
        "its": keys,
        "behaviours": {"cam": service("CamService"), "cpm": service("CpmService", ["2"])},
    }


def test_a_scenario_says_the_type_for_cams_and_for_objects():
    keys = scenario(station_type_by_type={"shuttle*": "bus"}, station_type_by_id={"2": "tram"})
    messages = [message for *_, message in heard_by("ear", keys)[1]]
    cams = {cam.station_id: cam.station_type for cam in messages if hasattr(cam, "path")}
    assert cams == {1: 6, 2: 11, 3: 10}
    objects = [told for cpm in messages for told in getattr(cpm, "objects", ())]
    assert {(told.east, told.station_type) for told in objects} == {(-900, 6), (900, 10)}


def test_a_station_type_that_does_not_exist_is_refused():
    with pytest.raises(BridgeError, match=r"station_type_by_type.*bus"):
        study.run(scenario(station_type_by_type={"shuttle*": "buss"}))
