"""rclpy's reading of a VehiclePoseArray, as the judge of ours."""

import numpy as np
from rclpy.serialization import deserialize_message

from ers_bridge.core import Counters, Snapshot, SourceError, _cdr, screened
from ers_bridge.msg import VehiclePoseArray


def read_with_rclpy(data):
    message = deserialize_message(data, VehiclePoseArray)
    listed = message.vehicles
    return message, Snapshot.of(
        message.header.stamp.sec * 10**9 + message.header.stamp.nanosec,
        message.header.frame_id,
        [one.id for one in listed],
        [(one.x, one.y, one.z, one.yaw, one.speed_mps, one.yaw_rate_rps) for one in listed],
        types=[one.type for one in listed],
        sizes=[(one.length, one.width, one.height) for one in listed],
    )


def _read(data):
    try:
        return _cdr.read_poses(data)
    except SourceError:
        return None


def _bits(found):
    if found is None:
        return None
    return found.ids.tolist(), found.types.tolist(), found.poses.tobytes(), found.sizes.tobytes()


def check_reader(data):
    """Whatever we accept must be what rclpy reads. Returns whether we accepted it."""
    ours = _read(data)
    compiled, _cdr._compiled = _cdr._compiled, None
    try:
        assert _bits(ours) == _bits(_read(data)), "the compiled reader differs from Python's"
    finally:
        _cdr._compiled = compiled
    if ours is None:
        return False
    screened(ours, Counters("fuzzed"))
    _, theirs = read_with_rclpy(data)
    assert (ours.stamp_ns, len(ours)) == (theirs.stamp_ns, len(theirs))
    assert np.array_equal(ours.poses, theirs.poses, equal_nan=True)
    assert np.array_equal(ours.sizes, theirs.sizes, equal_nan=True)
    # rclpy cuts a text at a NUL, and replaces what is not UTF-8, where we skip the vehicle.
    for column in ("ids", "types"):
        for one, other in zip(getattr(ours, column), getattr(theirs, column), strict=True):
            assert one.partition(b"\0")[0] == other or not one.isascii()
    return True
