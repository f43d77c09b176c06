"""Finds the station type (ETSI TS 102 894-2) that a vehicle's type stands for."""

from __future__ import annotations

import functools
import itertools
import re

from ..core import matches

STATION_TYPES = {
    "unknown": 0,
    "pedestrian": 1,
    "bicycle": 2,
    "moped": 3,
    "motorcycle": 4,
    "car": 5,
    "bus": 6,
    "van": 7,
    "truck": 8,
    "trailer": 9,
    "emergency": 10,
    "tram": 11,
    "rsu": 15,
}

# The first row that has one of a type's words counts. Among the words are SUMO's vehicle classes
# and default types, and the makes and models of CARLA's blueprints that are no cars.
_WORDS = {
    "rsu": "rsu roadside",
    "unknown": "railcar cablecar",
    "pedestrian": "pedestrian person walker ped pedtype wheelchair",
    "motorcycle": "motorcycle motorcyclist motorbike moto harley kawasaki vespa yamaha",
    "moped": "moped scooter escooter",
    "bicycle": "bicycle bike ebike cyclist bicyclist biketype crossbike diamondback omafiets",
    "emergency": "emergency police ambulance firetruck fireengine firebrigade authority army"
    " specialvehicle dodgecop",
    "bus": "bus coach minibus trolleybus publictransport fuso fusorosa",
    "tram": "tram streetcar lightrail",
    "trailer": "trailer semitrailer",
    "van": "van lighttruck pickup lcv sprinter cybertruck",
    "truck": "truck lorry hgv lkw carlacola sixwheeltruck",
    "car": "car passenger taxi suv sedan hatchback minivan automobile pkw vehtype taxitype",
}
# These count only in a type with none of those words, as in `delivery` but not `delivery_bike`.
_WEAK_WORDS = {"van": "delivery", "truck": "transport", "car": "private vip hov evehicle"}
_BLUEPRINTS = {"van": "vehicle.volkswagen.t2*", "car": "vehicle.*.*"}

# A recording whose site is of version 1 repeats only with the types that these patterns gave.
_VERSION_1 = {
    "rsu": "rsu|roadside",
    "pedestrian": "pedestrian|person|walker|pedtype",
    "motorcycle": "motor",
    "moped": "moped|scooter",
    "bicycle": "bicycle|bike|cyclist",
    "bus": "bus|coach",
    "tram": "tram",
    "trailer": "trailer",
    "truck": "truck|lorry",
    "van": "van|delivery",
    "emergency": "emergency|police|ambulance",
    "car": "car|passenger|taxi|vehtype",
}


@functools.lru_cache(1024)
def station_type(vehicle_type: str, version: int = 2) -> int:
    if version == 1:
        names = [name for name, text in _VERSION_1.items() if re.search(text, vehicle_type, re.I)]
    else:
        words = _words_in(vehicle_type)
        rows = [*_WORDS.items(), *_WEAK_WORDS.items()]
        names = [name for name, text in rows if words.intersection(text.split())]
        names += [name for name, text in _BLUEPRINTS.items() if matches(vehicle_type, [text])]
    return STATION_TYPES[names[0]] if names else 0


def _words_in(text: str) -> set[str]:
    """`FireTrucks_2` has fire, trucks and firetrucks, and each of them without its plural's s."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)]
    words += [first + second for first, second in itertools.pairwise(words)]
    return {word.removesuffix(ending) for word in words for ending in ("", "s", "es")}
