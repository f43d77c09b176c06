"""A CPM's UPER bytes, by asn1tools and the user's copy of ETSI's modules."""

from __future__ import annotations

import functools
import math
from pathlib import Path
from typing import Any

from ..core import BridgeError, require_package
from ._layout import POSITION, Field, fields_in, filled
from ._messages import NO_DIMENSION, NO_HEADING, NO_SPEED, Cpm, PerceivedObject, Sensor

_VEHICLE, _RSU, _SENSORS, _OBJECTS = 1, 2, 3, 5
_CONTAINERS = {
    _VEHICLE: "OriginatingVehicleContainer",
    _RSU: "OriginatingRsuContainer",
    _SENSORS: "SensorInformationContainer",
    _OBJECTS: "PerceivedObjectContainer",
}
_PROFILES = {  # by station type
    1: ("pedestrian", 0),
    2: ("bicyclistAndLightVruVehicle", 0),
    3: ("motorcyclist", 1),
    4: ("motorcyclist", 2),
}
_MANAGEMENT = {"referenceTime": Field("reference_time"), "referencePosition": POSITION}
_CPM = {
    "header": {"protocolVersion": 2, "messageId": 14, "stationId": Field("station_id")},
    "payload": {"managementContainer": _MANAGEMENT},
}
_ORIENTATION = {"orientationAngle": {"value": Field("heading"), "confidence": 127}}
_SHAPES = {
    "circular": {"radius": Field("range")},
    "radial": {
        "range": Field("range"),
        "horizontalOpeningAngleStart": Field("start"),
        "horizontalOpeningAngleEnd": Field("end"),
    },
}
_OBJECT = {
    "objectId": Field("object_id"),
    "measurementDeltaTime": 0,
    "position": {
        "xCoordinate": {"value": Field("east"), "confidence": 4096},
        "yCoordinate": {"value": Field("north"), "confidence": 4096},
    },
    "angles": {"zAngle": {"value": Field("yaw"), "confidence": 127}},
    "objectDimensionY": {"value": Field("width"), "confidence": 32},
    "objectDimensionX": {"value": Field("length"), "confidence": 32},
    "objectAge": Field("age"),
}
_VELOCITY = {
    "velocityMagnitude": {"speedValue": Field("speed"), "speedConfidence": 127},
    "velocityDirection": {"value": Field("direction"), "confidence": 127},
}
# What counts for the optional parts of an object.
_ABSENT = {"speed": NO_SPEED, "direction": NO_HEADING, "yaw": NO_HEADING, "age": 0}
_ABSENT |= {"length": NO_DIMENSION, "width": NO_DIMENSION, "station_type": 0}
_NEEDED = (
    "a CPM's bytes need ETSI's ASN.1 modules of TS 103 324 V2.1.1 and TS 102 894-2 (Release 2)."
    " Put them in a folder, and name it in its.asn1"
)


@functools.cache
def compiled_cpm(folder: str) -> tuple[Any, bool]:
    """Return the codec, and whether the modules have fewer bits for some profiles of road users."""
    if not folder:
        raise BridgeError("scenario", _NEEDED)
    require_package("the bytes of a CPM", "asn1tools")
    import asn1tools

    marks = (b"CPM-", b"ETSI-ITS-CDD")
    try:
        files = [
            str(path)
            for path in sorted(Path(folder).rglob("*.asn"))
            if any(line.lstrip().startswith(marks) for line in path.read_bytes().splitlines())
            and ("CPM" in path.name.upper() or "CDD" in path.name.upper())
        ]
        modules = asn1tools.parse_files(files, encoding="latin-1")
        types = modules["CPM-PDU-Descriptions"]["types"]
        # asn1tools misreads two constraints. One makes the count of containers not extensible, and
        # the other gives a vehicle's class its range.
        types["WrappedCpmContainers"]["size"] = [(1, 8)]
        vehicle_class = modules["ETSI-ITS-CDD"]["types"]["ObjectClass"]["members"][0]
        vehicle_class |= {"type": "INTEGER", "restricted-to": [(0, 14)]}
        # Up to V2.1.1 of TS 102 894-2, a profile is an enumeration, which is sent as its index.
        has_enumerations = False
        for name, kind in modules["ETSI-ITS-CDD"]["types"].items():
            if name.startswith("VruSubProfile") and kind["type"] == "ENUMERATED":
                kind |= {"type": "INTEGER", "restricted-to": [(0, len(kind.pop("values")) - 1)]}
                has_enumerations = True
        return asn1tools.compile_dict(modules, "uper"), has_enumerations
    except (OSError, LookupError, asn1tools.Error, asn1tools.ParseError) as error:
        raise BridgeError("scenario", f"{_NEEDED}. In {folder}: {error!r:.300}") from None


def encode_cpm(cpm: Cpm, folder: str) -> bytes:
    spec, is_shorter = compiled_cpm(folder)
    containers = {_RSU: {}} if cpm.heading is None else {_VEHICLE: filled(_ORIENTATION, cpm)}
    if sensor := cpm.sensor:
        shape = "circular" if sensor.start == sensor.end else "radial"
        about = {"sensorId": 0, "sensorType": 0, "shadowingApplies": True}
        region = shape, filled(_SHAPES[shape], sensor)
        containers[_SENSORS] = [{**about, "perceptionRegionShape": region}]
    if cpm.objects:
        containers[_OBJECTS] = {
            "numberOfPerceivedObjects": cpm.perceived,
            "perceivedObjects": list(map(_object_fields, cpm.objects)),
        }
    whole = filled(_CPM, cpm)
    if cpm.segment:
        segment = {"thisMsgNo": cpm.segment[0], "totalMsgNo": cpm.segment[1]}
        whole["payload"]["managementContainer"]["segmentationInfo"] = segment
    whole["payload"]["cpmContainers"] = [
        {"containerId": number, "containerData": spec.encode(_CONTAINERS[number], value)}
        for number, value in containers.items()
    ]
    data = bytes(spec.encode("CollectivePerceptionMessage", whole))
    return data.ljust(cpm.size, b"\0") if is_shorter else data


def decode_cpm(data: bytes, folder: str) -> Cpm:
    spec, _ = compiled_cpm(folder)
    whole = spec.decode("CollectivePerceptionMessage", data)
    containers = {
        number: spec.decode(_CONTAINERS[number], bytes(wrapped["containerData"]))
        for wrapped in whole["payload"]["cpmContainers"]
        if (number := wrapped["containerId"]) in _CONTAINERS
    }
    shape, region = containers.get(_SENSORS, [{}])[0].get("perceptionRegionShape", ("", {}))
    sensor = fields_in(_SHAPES.get(shape), region)
    objects = containers.get(_OBJECTS, {})
    segment = whole["payload"]["managementContainer"].get("segmentationInfo")
    return Cpm(
        **fields_in(_CPM, whole),
        heading=fields_in(_ORIENTATION, containers.get(_VEHICLE, {})).get("heading"),
        sensor=Sensor(0, 0, 0)._replace(**sensor) if sensor else None,
        perceived=objects.get("numberOfPerceivedObjects", 0),
        objects=tuple(map(_object_of, objects.get("perceivedObjects", ()))),
        segment=(segment["thisMsgNo"], segment["totalMsgNo"]) if segment else None,
    )


def _object_fields(seen: PerceivedObject) -> Any:
    kind: Any = "vehicleSubClass", seen.station_type if 5 <= seen.station_type <= 11 else 0
    if seen.station_type in _PROFILES:
        kind = "vruSubClass", _PROFILES[seen.station_type]
    return filled(_OBJECT, seen) | {
        "velocity": ("polarVelocity", filled(_VELOCITY, seen)),
        "classification": [{"objectClass": kind, "confidence": 101}],
    }


def _object_of(value: Any) -> PerceivedObject:
    fields = _ABSENT | fields_in(_OBJECT, value)
    form, velocity = value.get("velocity", ("", {}))
    if form == "polarVelocity":
        fields |= fields_in(_VELOCITY, velocity)
    elif form and NO_SPEED not in (parts := [velocity[f"{n}Velocity"]["value"] for n in "yx"]):
        fields["speed"] = min(round(math.hypot(*parts)), NO_SPEED - 1)
        fields["direction"] = round(10 * math.degrees(math.atan2(*parts))) % 3600
    family, kind = value.get("classification", [{}])[0].get("objectClass", ("", 0))
    if family == "vehicleSubClass":
        fields["station_type"] = kind
    elif family == "vruSubClass":
        types = {profile: number for number, profile in _PROFILES.items()}
        fields["station_type"] = types.get(kind) or types.get((kind[0], 0), 0)
    return PerceivedObject(**fields)
