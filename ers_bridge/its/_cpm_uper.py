"""A CPM's UPER bytes, by asn1tools and the user's copy of ETSI's modules."""

from __future__ import annotations

import functools
import math
from pathlib import Path
from typing import Any

from ..core import BridgeError, require_package
from ._messages import (
    NO_DIMENSION,
    NO_HEADING,
    NO_SPEED,
    VULNERABLE_TYPES,
    Cpm,
    Message,
    PerceivedObject,
    Sensor,
)

_VEHICLE, _RSU, _SENSORS, _OBJECTS = 1, 2, 3, 5
_CONTAINERS = {
    _VEHICLE: "OriginatingVehicleContainer",
    _RSU: "OriginatingRsuContainer",
    _SENSORS: "SensorInformationContainer",
    _OBJECTS: "PerceivedObjectContainer",
}
_PROFILES = (
    *(("pedestrian", 0), ("bicyclistAndLightVruVehicle", 0)),
    *(("motorcyclist", 1), ("motorcyclist", 2)),
)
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
        profiles = [
            one
            for name, one in modules["ETSI-ITS-CDD"]["types"].items()
            if name.startswith("VruSubProfile") and one["type"] == "ENUMERATED"
        ]
        for one in profiles:
            one |= {"type": "INTEGER", "restricted-to": [(0, len(one.pop("values")) - 1)]}
        return asn1tools.compile_dict(modules, "uper"), bool(profiles)
    except (OSError, LookupError, asn1tools.Error, asn1tools.ParseError) as error:
        raise BridgeError("scenario", f"{_NEEDED}. In {folder}: {error!r:.300}") from None


def encode_cpm(cpm: Cpm, folder: str) -> bytes:
    spec, is_shorter = compiled_cpm(folder)
    containers: dict[int, Any] = {_RSU: {}}
    if cpm.heading is not None:
        containers = {_VEHICLE: {"orientationAngle": _measured(cpm.heading, 127)}}
    if sensor := cpm.sensor:
        angles = {
            "horizontalOpeningAngleStart": sensor.start,
            "horizontalOpeningAngleEnd": sensor.end,
        }
        shape = "radial", {"range": sensor.range, **angles}
        if sensor.start == sensor.end:
            shape = "circular", {"radius": sensor.range}
        about = {"sensorId": 0, "sensorType": 0, "shadowingApplies": True}
        containers[_SENSORS] = [{**about, "perceptionRegionShape": shape}]
    if cpm.objects:
        objects = list(map(_object_fields, cpm.objects))
        containers[_OBJECTS] = {
            "numberOfPerceivedObjects": cpm.perceived,
            "perceivedObjects": objects,
        }
    management = {"referenceTime": cpm.reference_time, "referencePosition": position_fields(cpm)}
    if cpm.segment:
        management["segmentationInfo"] = {"thisMsgNo": cpm.segment[0], "totalMsgNo": cpm.segment[1]}
    wrapped = [
        {"containerId": number, "containerData": spec.encode(_CONTAINERS[number], value)}
        for number, value in containers.items()
    ]
    whole = {
        "header": {"protocolVersion": 2, "messageId": 14, "stationId": cpm.station_id},
        "payload": {"managementContainer": management, "cpmContainers": wrapped},
    }
    data = bytes(spec.encode("CollectivePerceptionMessage", whole))
    return data.ljust(cpm.size, b"\0") if is_shorter else data


def decode_cpm(data: bytes, folder: str) -> Cpm:
    spec, _ = compiled_cpm(folder)
    whole = spec.decode("CollectivePerceptionMessage", data)
    management = whole["payload"]["managementContainer"]
    containers = {
        number: spec.decode(_CONTAINERS[number], bytes(one["containerData"]))
        for one in whole["payload"]["cpmContainers"]
        if (number := one["containerId"]) in _CONTAINERS
    }
    kind, shape = containers.get(_SENSORS, [{}])[0].get("perceptionRegionShape", ("", {}))
    angles = (shape.get(f"horizontalOpeningAngle{side}", 0) for side in ("Start", "End"))
    sensor = Sensor(shape.get("range", shape.get("radius")), *angles)
    objects, segment = containers.get(_OBJECTS, {}), management.get("segmentationInfo")
    return Cpm(
        whole["header"]["stationId"],
        management["referenceTime"],
        *position_of(management["referencePosition"]),
        containers.get(_VEHICLE, {}).get("orientationAngle", {}).get("value"),
        sensor if kind in ("radial", "circular") else None,
        objects.get("numberOfPerceivedObjects", 0),
        tuple(map(_object_of, objects.get("perceivedObjects", ()))),
        (segment["thisMsgNo"], segment["totalMsgNo"]) if segment else None,
    )


def position_fields(message: Message) -> dict[str, Any]:
    """A simulated position has no confidence, so each is "unavailable"."""
    axes = {"semiMajorConfidence": 4095, "semiMinorConfidence": 4095}
    return {
        "latitude": message.latitude,
        "longitude": message.longitude,
        "positionConfidenceEllipse": {**axes, "semiMajorOrientation": NO_HEADING},
        "altitude": {"altitudeValue": message.altitude, "altitudeConfidence": "unavailable"},
    }


def position_of(fields: Any) -> tuple[int, int, int]:
    return fields["latitude"], fields["longitude"], fields["altitude"]["altitudeValue"]


def _measured(value: int, confidence: int) -> dict[str, int]:
    return {"value": value, "confidence": confidence}


def _object_fields(one: PerceivedObject) -> dict[str, Any]:
    kind: tuple[str, Any] = "vehicleSubClass", one.station_type * (5 <= one.station_type <= 11)
    if one.station_type in VULNERABLE_TYPES:
        kind = "vruSubClass", _PROFILES[VULNERABLE_TYPES.index(one.station_type)]
    velocity = {
        "velocityMagnitude": {"speedValue": one.speed, "speedConfidence": 127},
        "velocityDirection": _measured(one.direction, 127),
    }
    return {
        "objectId": one.object_id,
        "measurementDeltaTime": 0,
        "position": {
            "xCoordinate": _measured(one.east, 4096),
            "yCoordinate": _measured(one.north, 4096),
        },
        "velocity": ("polarVelocity", velocity),
        "angles": {"zAngle": _measured(one.yaw, 127)},
        "objectDimensionY": _measured(one.width, 32),
        "objectDimensionX": _measured(one.length, 32),
        "objectAge": one.age,
        "classification": [{"objectClass": kind, "confidence": 101}],
    }


def _object_of(fields: Any) -> PerceivedObject:
    form, velocity = fields.get("velocity", ("", {}))
    speed, direction = NO_SPEED, NO_HEADING
    if form == "polarVelocity":
        speed = velocity["velocityMagnitude"]["speedValue"]
        direction = velocity["velocityDirection"]["value"]
    elif form and NO_SPEED not in (parts := [velocity[f"{n}Velocity"]["value"] for n in "yx"]):
        speed = min(round(math.hypot(*parts)), NO_SPEED - 1)
        direction = round(10 * math.degrees(math.atan2(*parts))) % 3600
    family, kind = fields.get("classification", [{}])[0].get("objectClass", ("", 0))
    if family == "vruSubClass":
        profiles = dict(zip(_PROFILES, VULNERABLE_TYPES, strict=True))
        kind = profiles.get(kind) or profiles.get((kind[0], 0), 0)
    east, north = (fields["position"][f"{axis}Coordinate"]["value"] for axis in "xy")
    length, width = (fields.get(f"objectDimension{n}", {}).get("value", NO_DIMENSION) for n in "XY")
    yaw = fields.get("angles", {}).get("zAngle", {}).get("value", NO_HEADING)
    return PerceivedObject(
        *(fields["objectId"], east, north, speed, direction, yaw, length, width),
        fields.get("objectAge", 0),
        kind if family in ("vehicleSubClass", "vruSubClass") else 0,
    )
