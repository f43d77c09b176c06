"""Refuses the outcomes of a radio outside this process that cannot be true."""

from ..core import BridgeError
from ._rolling_table import RollingTable
from ._seam import LOSS_CAUSES, UNSENT_REASONS, Outcomes

_AIRED, _REFUSED = 1, 2  # the state of a packet that still waits is 0


def check_outcomes(
    outcomes: Outcomes, packets: RollingTable, stations: int, times_ns: tuple[int, int]
) -> None:
    """`times_ns` are the first and the last that may occur. This updates the packets' `state`."""
    aired, arrivals, losses, unsent, busy, *_ = outcomes
    limits = {
        "packet": (packets.first_id, packets.first_id + len(packets) - 1),
        "station": (0, stations - 1),
        "reason": (0, len(UNSENT_REASONS) - 1),
        "cause": (1, len(LOSS_CAUSES) - 1),
        "ratio": (0, 1.001),
    }
    for table in filter(len, outcomes):
        for column in limits.keys() & (table.dtype.names or ()):
            low, high = limits[column]
            if not low <= table[column].min() <= table[column].max() <= high:
                raise BridgeError("bad_frame", f"a {column} is not between {low} and {high}")
    for table in filter(len, (aired, arrivals)):
        times = table["time_ns"]
        early = times < packets["air_ns"][packets.rows_of(table)]
        inside = times_ns[0] <= times[0] and times[-1] <= times_ns[1]
        if not inside or early.any() or (times[1:] < times[:-1]).any():
            raise BridgeError(
                "bad_time", "times must rise, lie inside the turn, and not be before their air_ns"
            )
    if len(busy) and (busy["time_ns"] != times_ns[1] + 1).any():
        raise BridgeError("bad_time", "busy ratios must have the time of their turn's end")
    states = packets["state"]
    for table, state in ((aired, _AIRED), (unsent, _REFUSED)):
        if len(rows := packets.rows_of(table)):
            if states[rows].any() or len(set(rows.tolist())) < len(rows):
                raise BridgeError("bad_frame", "a packet is reported twice as on air or unsent")
            states[rows] = state
    for table in filter(len, (arrivals, losses)):
        if (states[packets.rows_of(table)] != _AIRED).any():
            raise BridgeError("bad_frame", "a packet is received that was not on air")
