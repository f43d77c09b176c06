"""Turns messages into UPER bytes and back. pycrate ships ETSI's modules for CAM and DENM."""

from __future__ import annotations

import functools
import importlib
import threading
from typing import Any

from ..core import BridgeError, require_package
from ._cpm_uper import compiled_cpm, decode_cpm, encode_cpm, position_fields, position_of
from ._messages import (
    DEFAULT_VALIDITY_S,
    NO_CURVATURE,
    NO_HEADING,
    NO_SPEED,
    ROADSIDE_UNIT,
    Cam,
    Cpm,
    Denm,
    Message,
    PathPoint,
)

PORTS: dict[type, int] = {Cam: 2001, Denm: 2002, Cpm: 2009}  # BTP's: ETSI TS 103 248

_DIRECTIONS = ("forward", "backward", "unavailable")
_DISTANCES = (
    *(f"lessThan{text}" for text in ("50m", "100m", "200m", "500m", "1000m", "5km", "10km")),
    "over10km",
)
# pycrate's objects hold the value that they work on, so threads must take turns.
PYCRATE_LOCK = threading.Lock()


def require_codecs(asn1: str | None = None) -> None:
    """Raise unless CAM and DENM can be encoded, and with a folder, CPM too."""
    _pycrate_types(2)
    if asn1 is not None:
        compiled_cpm(asn1)


def encode(message: Message, asn1: str = "") -> bytes:
    """`asn1` is the folder of ETSI's modules for CPM."""
    if isinstance(message, Cpm):
        return encode_cpm(message, asn1)
    value = _cam_fields(message) if isinstance(message, Cam) else _denm_fields(message)
    kind = _pycrate_types(2)[PORTS[type(message)]]
    with PYCRATE_LOCK:
        return bytes(kind.to_uper(value))


def decode(port: int, data: bytes, asn1: str = "") -> Message | None:
    """Return None for another kind of message. Damaged bytes raise ValueError."""
    try:
        if port == PORTS[Cpm] and asn1:
            return decode_cpm(data, asn1)
        if port not in (PORTS[Cam], PORTS[Denm]):
            return None
        version, message_id = data[:2]
        if version not in (1, 2) or message_id != (2 if port == PORTS[Cam] else 1):
            raise ValueError(f"it starts with {data[:2].hex()}, and so is not of version 1 or 2")
        kind = _pycrate_types(version)[port]
        with PYCRATE_LOCK:
            kind.from_uper(data)
            return (_cam_of if port == PORTS[Cam] else _denm_of)(kind.get_val())
    except BridgeError:
        raise
    except Exception as error:  # the decoders raise errors of many kinds
        raise ValueError(f"the message for port {port} cannot be read: {error}") from None


@functools.cache
def _pycrate_types(version: int) -> dict[int, Any]:
    require_package("the bytes of a CAM or a DENM", "pycrate_asn1dir", "pycrate")
    names = ("ITS", "ITS") if version == 1 else ("ITS_CAM_2", "ITS_DENM_3")
    cam, denm = (importlib.import_module(f"pycrate_asn1dir.{name}") for name in names)
    return {
        PORTS[Cam]: cam.CAM_PDU_Descriptions.CAM,
        PORTS[Denm]: denm.DENM_PDU_Descriptions.DENM,
    }


def _cam_fields(cam: Cam) -> dict[str, Any]:
    motion = {
        "heading": _heading(cam.heading),
        "speed": _speed(cam.speed),
        "driveDirection": _DIRECTIONS[cam.drive_direction],
        "vehicleLength": {
            "vehicleLengthValue": cam.length,
            "vehicleLengthConfidenceIndication": "unavailable",
        },
        "vehicleWidth": cam.width,
        "longitudinalAcceleration": {
            "longitudinalAccelerationValue": cam.acceleration,
            "longitudinalAccelerationConfidence": 102,
        },
        "curvature": {"curvatureValue": cam.curvature, "curvatureConfidence": "unavailable"},
        "curvatureCalculationMode": "yawRateUsed",
        "yawRate": {"yawRateValue": cam.yaw_rate, "yawRateConfidence": "unavailable"},
    }
    parameters: dict[str, Any] = {
        "basicContainer": {
            "stationType": cam.station_type,
            "referencePosition": position_fields(cam),
        },
        "highFrequencyContainer": ("basicVehicleContainerHighFrequency", motion),
    }
    if cam.station_type == ROADSIDE_UNIT:
        parameters["highFrequencyContainer"] = "rsuContainerHighFrequency", {}
    if cam.path is not None:
        low = {"vehicleRole": "default", "exteriorLights": (0, 8), "pathHistory": _path(cam.path)}
        parameters["lowFrequencyContainer"] = "basicVehicleContainerLowFrequency", low
    return {
        "header": {"protocolVersion": 2, "messageID": 2, "stationID": cam.station_id},
        "cam": {"generationDeltaTime": cam.generation_delta_time, "camParameters": parameters},
    }


def _cam_of(value: Any) -> Cam:
    parameters = value["cam"]["camParameters"]
    basic, (kind, motion) = parameters["basicContainer"], parameters["highFrequencyContainer"]
    head = value["header"]["stationID"], value["cam"]["generationDeltaTime"], basic["stationType"]
    cam = Cam(*head, *position_of(basic["referencePosition"]))
    name, low = parameters.get("lowFrequencyContainer", ("", None))
    if name == "basicVehicleContainerLowFrequency":
        cam = cam._replace(path=_path_of(low["pathHistory"]))
    if kind != "basicVehicleContainerHighFrequency":
        return cam
    curvature = motion["curvature"]["curvatureValue"]
    if value["header"]["protocolVersion"] == 1:  # it counts in 1 / 30,000 m
        within = min(max(round(curvature / 3), -NO_CURVATURE), NO_CURVATURE - 1)
        curvature = NO_CURVATURE if curvature > 30_000 else within
    return cam._replace(
        heading=motion["heading"]["headingValue"],
        speed=motion["speed"]["speedValue"],
        drive_direction=_DIRECTIONS.index(motion["driveDirection"]),
        length=motion["vehicleLength"]["vehicleLengthValue"],
        width=motion["vehicleWidth"],
        acceleration=motion["longitudinalAcceleration"]["longitudinalAccelerationValue"],
        curvature=curvature,
        yaw_rate=motion["yawRate"]["yawRateValue"],
    )


def _denm_fields(denm: Denm) -> dict[str, Any]:
    management = {
        "actionID": dict(zip(("originatingStationID", "sequenceNumber"), denm.action, strict=True)),
        "detectionTime": denm.detection_time,
        "referenceTime": denm.reference_time,
        "eventPosition": position_fields(denm),
        "relevanceDistance": _DISTANCES[denm.relevance_distance],
        "relevanceTrafficDirection": "allTrafficDirections",
        "stationType": denm.station_type,
    }
    if denm.validity_s != DEFAULT_VALIDITY_S:
        management["validityDuration"] = denm.validity_s
    cause = {"causeCode": denm.cause, "subCauseCode": denm.sub_cause}
    body = {
        "management": management,
        "situation": {"informationQuality": 0, "eventType": cause},
        "location": {
            "eventSpeed": _speed(denm.speed),
            "eventPositionHeading": _heading(denm.heading),
            "traces": [_path(denm.path)],
        },
    }
    if denm.is_terminated:
        body = {"management": management | {"termination": "isCancellation"}}
    header = {"protocolVersion": 2, "messageID": 1, "stationID": denm.station_id}
    return {"header": header, "denm": body}


def _denm_of(value: Any) -> Denm:
    management, location = value["denm"]["management"], value["denm"].get("location", {})
    cause = value["denm"].get("situation", {}).get("eventType", {})
    action = management["actionID"]
    return Denm(
        value["header"]["stationID"],
        action["originatingStationID"],
        action["sequenceNumber"],
        management["detectionTime"],
        management["referenceTime"],
        management["stationType"],
        *position_of(management["eventPosition"]),
        _DISTANCES.index(management.get("relevanceDistance", "lessThan1000m")),
        management.get("validityDuration", DEFAULT_VALIDITY_S),
        "termination" in management,
        cause.get("causeCode", 0),
        cause.get("subCauseCode", 0),
        location.get("eventPositionHeading", {}).get("headingValue", NO_HEADING),
        location.get("eventSpeed", {}).get("speedValue", NO_SPEED),
        _path_of(location.get("traces", [[]])[0]),
    )


def _heading(value: int) -> dict[str, int]:
    return {"headingValue": value, "headingConfidence": 127}


def _speed(value: int) -> dict[str, int]:
    return {"speedValue": value, "speedConfidence": 127}


_DELTAS = ("deltaLatitude", "deltaLongitude", "deltaAltitude")


def _path(path: tuple[PathPoint, ...]) -> list[dict[str, Any]]:
    return [
        {"pathPosition": dict(zip(_DELTAS, point, strict=False))}
        | ({} if point.delta_time is None else {"pathDeltaTime": point.delta_time})
        for point in path
    ]


def _path_of(points: Any) -> tuple[PathPoint, ...]:
    return tuple(
        PathPoint._make([*map(one["pathPosition"].get, _DELTAS), one.get("pathDeltaTime")])
        for one in points
    )
