"""Refuses a table that is likely to be misread, and warns of one that may be."""

import math

from ...core import Counters, SourceError
from ..poses import Plausibility
from ._batch import BatchReader
from ._text import SECOND_NS

_SPARSE_NS = 5 * SECOND_NS


def refuse_misreading(reader: BatchReader, check: Plausibility) -> None:
    columns = reader.columns
    if (unit := check.time_unit) and reader.times.lack_unit:
        time = columns["time"].name
        raise SourceError(
            f"by the speeds and the positions, the unit of the time is {unit}. If so, give"
            f" --column 'time={time}:{unit}'; if the column {time!r} is in seconds, 'time={time}:s'"
        )
    if check.in_degrees and not reader.geodetic:
        raise SourceError(
            "the positions change too little for the speeds. If they are degrees, give"
            f" --column 'longitude={columns['x'].name}' --column 'latitude={columns['y'].name}'"
            "; if not, give the unit of time with --column time=NAME:UNIT"
        )
    if reader.widest_yaw > math.tau + 0.01 and not columns["yaw"].unit and not check.yaw_fits:
        name = columns["yaw"].name
        raise SourceError(
            f"the column {name!r} goes up to {reader.widest_yaw:g}, which is much for radians."
            f" Give --column 'yaw={name}:deg' or 'yaw={name}:rad'; or if it is clockwise from"
            f" north, 'compass={name}:deg'"
        )


def warn_of_misreading(
    counters: Counters, reader: BatchReader, check: Plausibility, interval_ns: int
) -> None:
    columns, time = reader.columns, reader.columns["time"].name
    if reader.warning:
        counters.note("decimal_mark", reader.warning)
    check.warn(counters, geodetic=reader.geodetic)
    if check.too_fast:
        counters.note(
            "time_unit",
            f"most moves are faster than any vehicle, up to {check.top_speed:.3g} m/s. If the"
            f" column {time!r} is in another unit, give it, as in --column 'time={time}:min'. If"
            " the positions are, give --column x=NAME:UNIT --column y=NAME:UNIT; or if they"
            " are in 1e-7 degrees, --column latitude=NAME:e7 --column longitude=NAME:e7",
        )
    slow = "the vehicles hardly move"
    if check.maybe_milliseconds and reader.times.lack_unit and interval_ns >= _SPARSE_NS:
        counters.note(
            "time_unit",
            f"{slow}, and samples are {interval_ns / SECOND_NS:g} s apart. If the column"
            f" {time!r} is not in seconds, give its unit, as in --column 'time={time}:ms'; if"
            f" it is, 'time={time}:s'",
        )
    if check.maybe_degrees and not reader.geodetic and not columns["x"].unit:
        x, y = columns["x"].name, columns["y"].name
        counters.note(
            "position_unit",
            f"{slow}. If the positions are degrees, give --column 'longitude={x}' --column"
            f" 'latitude={y}'; if they are metres, --column 'x={x}:m'",
        )
