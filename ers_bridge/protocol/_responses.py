"""Writes a step as a STEP_RESPONSE, and reads its packed poses back."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import YAW_RATE, BridgeError, Snapshot, dump_json
from ..engine import Step
from ..radio import Transmission
from ._frames import framed

POSE_KEYS = ("x", "y", "z", "yaw", "speed_mps")

_PACKED_HEAD = struct.Struct("<I4x")
_VEHICLE = b'{"id":"%b",' + b",".join(b'"%b":%%b' % key.encode() for key in POSE_KEYS) + b"}"


def write_response(
    step: Step, sim_time: float, sent: Sequence[Transmission] | None, *, packed: bool
) -> bytes:
    """Return the response's frame; with `packed`, followed by that of the poses."""
    given = step.given
    head: dict[str, Any] = {
        "type": "STEP_RESPONSE",
        "sim_time": sim_time,
        "stamp_ns": None if given.snapshot is None else given.snapshot.stamp_ns,
        "age": None if given.age_ns is None else given.age_ns / 1e9,
        "despawned": step.despawned,
        "spawned": [vehicle.id for vehicle in step.spawned],
        "spawn_info": [
            {
                "id": vehicle.id,
                "type": vehicle.type,
                # As float32, 4.7 is written as 4.7 and not as 4.699999809265137.
                "length": np.float32(vehicle.size[0]),
                "width": np.float32(vehicle.size[1]),
                "height": np.float32(vehicle.size[2]),
                **({"handle": vehicle.handle} if packed else {}),
            }
            for vehicle in step.spawned
        ],
    }
    if given.lag_ns is not None:
        head["lag"] = given.lag_ns / 1e9
    if given.finished:
        head["finished"] = True
    if sent is not None:
        head["transmissions"] = [
            {"id": number, "sender": sender, "receiver": to, "size": len(data), "air_ns": air_ns}
            for number, sender, to, _, data, _, air_ns, _, _, _ in sent
        ]
        for entry, packet in zip(head["transmissions"], sent, strict=True):
            if packet.priority is not None:
                entry["priority"] = packet.priority
            if packet.power_dbm is not None:
                entry["power_dbm"] = packet.power_dbm
    text = dump_json(head)
    if not packed:
        return b"".join(framed(text[:-1], b',"vehicles":[', _vehicles(step.snapshot), b"]}"))
    poses = np.ascontiguousarray(step.snapshot.poses, "<f8").reshape(-1).view(np.uint8)
    handles = step.handles.astype("<u4").tobytes()
    return b"".join(
        framed(text) + framed(_PACKED_HEAD.pack(len(step.handles)), poses.data, handles)
    )


def read_packed(body: bytes) -> tuple[list[int], list[list[float]]]:
    """Return the handles and the poses of a binary frame."""
    count = int.from_bytes(body[:4], "little")
    if len(body) != _PACKED_HEAD.size + 52 * count:
        raise BridgeError("bad_frame", f"{len(body)} bytes of poses do not fit {count} vehicles")
    poses = np.frombuffer(body, "<f8", 6 * count, _PACKED_HEAD.size)
    handles = np.frombuffer(body, "<u4", count, _PACKED_HEAD.size + poses.nbytes)
    return handles.tolist(), poses.reshape(count, 6).tolist()


def _vehicles(snapshot: Snapshot) -> bytes:
    """Return the vehicles' objects. A dict for each would take five times as long."""
    count = len(snapshot)
    if not count:
        return b""
    ids = snapshot.ids.tolist()
    joined = b"".join(ids)
    if len(dump_json(joined.decode())) != len(joined) + 2:
        ids = [dump_json(name.decode())[1:-1] for name in ids]
    values: list[bytes] = [b""] * (6 * count)
    values[0::6] = ids
    for place, column in enumerate(np.ascontiguousarray(snapshot.poses[:, :YAW_RATE].T), 1):
        values[place::6] = dump_json(column)[1:-1].split(b",")
    return b",".join([_VEHICLE] * count) % tuple(values)
