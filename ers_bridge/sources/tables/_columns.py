"""What the columns of a table hold: the field's usual names, and their units."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...core import SourceError
from ._layouts import layout_of

_DEGREE = math.pi / 180


def _table(*rows: tuple[float, str]) -> dict[str, float]:
    return {name: factor for factor, names in rows for name in names.split()}


# Each unit's worth in metres, radians and seconds; for times, in nanoseconds.
_TIMES = _table(
    (1e9, "s sec secs seconds"),
    (1e6, "ms msec millis milliseconds"),
    (1e3, "us μs usec micros microseconds"),
    (1, "ns nsec nanos nanoseconds"),
    (6e10, "min minutes"),
    (3.6e12, "h hours"),
    (8.64e13, "days"),
    (1e9, "hhmmss yyyymmddhhmmss"),  # a clock's digits with nothing between them
)
_LENGTHS = _table(
    (1, "m meters metres"), (1e3, "km"), (0.01, "cm"), (0.001, "mm"), (0.3048, "ft feet")
)
_SPEEDS = _table(
    (1, "m/s mps ms"),
    (1 / 3.6, "km/h kmh kph kmph"),
    (0.44704, "mph"),
    (0.3048, "ft/s fts fps"),
    (1852 / 3600, "kn kt knots"),
) | {"m s^-1": 1}
_ANGLES = _table((1, "rad radians"), (_DEGREE, "deg degree degrees °"))
_RATES = _table((1, "rad/s rads radps rps"), (_DEGREE, "deg/s degs degps dps °/s"))
_DEGREES = _table((1, "deg degree degrees °"), (1e-7, "e7"))

# Each role's units, and its names without case or punctuation. An earlier name wins.
_ROLES: dict[str, tuple[dict[str, float], str]] = {
    "time": (
        _TIMES,
        "time t simtime timesteptime elapsedtime timestamp stamp unixtime epoch datetime utc"
        " timeutc timestamputc utctime isotime",
    ),
    "date": ({}, "date"),
    "id": (
        {},
        "vehicleid trackid vehid agentid objectid actorid carid robotid id vehicle name"
        " personid containerid",
    ),
    "type": (
        {},
        "vehicletype agenttype objecttype type class vehicleclass category persontype"
        " containertype",
    ),
    "x": (
        _LENGTHS,
        "x vehiclex posx positionx xpos xposition xcenter centerx easting east tx prsrx"
        " personx containerx",
    ),
    "y": (
        _LENGTHS,
        "y vehicley posy positiony ypos yposition ycenter centery northing north ty prsry"
        " persony containery",
    ),
    "z": (
        _LENGTHS,
        "z vehiclez posz positionz zpos zposition altitude alt elevation ele tz prsrz"
        " personz containerz",
    ),
    "geoid": (_LENGTHS, "geoidheight geoidseparation geoidsep undulation"),
    "latitude": (_DEGREES, "latitude lat"),
    "longitude": (_DEGREES, "longitude lon lng long"),
    "yaw": (_ANGLES, "yaw psi yawangle"),
    "compass": (_ANGLES, "compass compassheading bearing course courseoverground cog azimuth"),
    "speed": (_SPEEDS, "speed vehiclespeed velocity vel v personspeed containerspeed"),
    "vx": (_SPEEDS, "vx velx velocityx xvelocity linearx vrsrx"),
    "vy": (_SPEEDS, "vy vely velocityy yvelocity lineary vrsry"),
    "yaw_rate": (_RATES, "yawrate angularz"),
    "length": (_LENGTHS, "length vehiclelength"),
    "width": (_LENGTHS, "width vehiclewidth"),
    "height": (_LENGTHS, "height vehicleheight"),
    **{
        f"q{part}": ({}, f"q{part} quat{part} quaternion{part} orientation{part} qrs{part}")
        for part in "xyzw"
    },
    "status": ({}, "statusstatus"),  # of a NavSatFix
    "run": ({}, ""),
}
TEXTS = ("time", "date", "id", "type", "run", "status")
_QUATERNION = {"qx", "qy", "qz", "qw"}
# The names that `rostopic echo -p` and PlotJuggler give to the fields of a message.
_FIELD = re.compile(
    r"(?:.*(?:pose|twist|transform)[./]|field\.)"
    r"((?:position|translation|orientation|rotation|linear|angular)[./][xyzw]"
    r"|latitude|longitude|altitude|status\.status)"
)
_UNCLEAR_ANGLES = "heading headingangle angle theta orientation direction"
_FRAME_COUNTS = "frame frameid timestep step"

_BRACKETS = re.compile(r"(.*?)\s*[(\[]\s*(.*?)\s*[)\]]")
_RATE = re.compile(r"(\d+(?:\.\d+)?)hz")


@dataclass(frozen=True)
class Column:
    index: int
    name: str
    unit: str = ""  # empty if neither the file nor the user gives one


class NoHeader(SourceError):
    """The row lacks a column that every trace needs. `found` counts the columns that are known."""

    def __init__(self, message: str, found: int) -> None:
        super().__init__(message)
        self.found = found


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()


def squeezed(text: str) -> str:
    return re.sub(r"[\W_]", "", folded(text))


def factor(role: str, column: Column) -> float:
    """Return what turns the column's numbers into the role's own unit. A minus turns an axis."""
    units = _ROLES[role][0]
    if role == "time" and (rate := _RATE.fullmatch(column.unit)) and float(rate[1]):
        return 1e9 / float(rate[1])
    if not column.unit:
        return {"time": 1e9, "compass": _DEGREE}.get(role, 1)
    if role != "time" and column.unit.startswith("-") and column.unit[1:] in units:
        return -units[column.unit[1:]]
    if column.unit not in units:
        raise SourceError(
            f"the column {column.name!r} has the unit {column.unit!r}, which is not known for"
            f" {role}. Give --column '{role}={column.name}:UNIT' with one of {', '.join(units)}"
        )
    return units[column.unit]


def is_unit(role: str, text: str) -> bool:
    return _unit_in(text) in _ROLES[role][0]


def with_unit(column: Column, text: str) -> Column:
    return replace(column, unit=column.unit or _unit_in(text))


def read_flags(flags: Sequence[str]) -> dict[str, str]:
    """Return NAME[:UNIT] by role. An empty one says that no column has the role."""
    given = {}
    for flag in flags:
        role, equals, rest = flag.partition("=")
        if not equals or role not in _ROLES or role in given:
            raise SourceError(
                f"--column {flag}: expected ROLE=NAME[:UNIT], once for any of {', '.join(_ROLES)}"
            )
        given[role] = rest
    return given


def find_columns(header: Sequence[str], given: dict[str, str]) -> dict[str, Column]:
    """Return the columns by role, or raise NoHeader."""
    columns: dict[str, Column] = {}
    lacking = []
    for role, text in given.items():
        if column := _named(header, role, text):
            columns[role] = column
        elif text:
            lacking.append(f"it has no column for --column {role}={text}")
    layout = read_flags(layout_of(set(map(squeezed, header))).split())
    given = {role: "" for role, text in layout.items() if not text} | given
    for role, text in layout.items():
        column = _named(header, role, text)
        if role not in given and column and column.index not in _taken(columns):
            columns[role] = column
    for role, (_, names) in _ROLES.items():
        settled = role in given or role in columns
        if not settled and (column := _usual(header, role, names, _taken(columns))):
            columns[role] = column

    geodetic = {"latitude", "longitude"}
    if columns.keys() >= geodetic and (given.keys() & geodetic or not columns.keys() >= {"x", "y"}):
        position, unused = geodetic, {"x", "y"}
    else:
        position, unused = {"x", "y"}, {*geodetic, "geoid"}
    if not columns.keys() >= position:
        lacking.append(
            "it names no x and y, or latitude and longitude. Give --column x=NAME --column y=NAME"
        )
    if "time" not in columns and "date" in columns:
        columns["time"] = columns.pop("date")
    if "time" not in columns:
        count = _usual(header, "time", _FRAME_COUNTS, set())
        lacking.append(
            f"{count.name!r} is a count. Give its rate, as in --column time={count.name}:25hz"
            if count
            else "it names no time. Give --column time=NAME:UNIT"
        )
    if lacking:
        raise NoHeader("; ".join(lacking), len(columns))
    if ("vx" in columns) != ("vy" in columns):
        unused |= {"vx", "vy"}
    if not columns.keys() >= _QUATERNION or columns.keys() & {"yaw", "compass"}:
        unused |= _QUATERNION
    columns = {role: column for role, column in columns.items() if role not in unused}
    sized = {"z", "length"} & columns.keys() or {"z", "height"} & given.keys()
    if position == geodetic and "height" in columns and not sized:
        columns["z"] = columns.pop("height")  # a receiver's height is its altitude
    _settle_angle(header, columns, given)
    for column in columns.values():
        if [folded(name) for name in header].count(folded(column.name)) > 1:
            raise SourceError(f"several columns are named {column.name!r}; rename all but one")
    return columns


def rival_id(header: Sequence[str], columns: dict[str, Column]) -> Column | None:
    """Return a second column that may name the vehicles. A bare `id` rivals no better name."""
    names = _ROLES["id"][1].replace(" id ", " ")
    return _usual(header, "id", names, _taken(columns))


def _settle_angle(header: Sequence[str], columns: dict[str, Column], given: dict[str, str]) -> None:
    if columns.keys() >= {"yaw", "compass"}:
        del columns["yaw" if given.get("compass") else "compass"]
    if {"yaw", "compass", "qw"} & (columns.keys() | given.keys()):
        return
    if not (angle := _usual(header, "yaw", _UNCLEAR_ANGLES, _taken(columns))):
        return
    if "latitude" in columns and _ANGLES.get(angle.unit) == _DEGREE:
        columns["compass"] = angle
        return
    raise SourceError(
        f"the column {angle.name!r} is ambiguous. If it is counter-clockwise from x, give"
        f" --column 'yaw={angle.name}:{angle.unit or 'rad'}'; if it is clockwise from north,"
        f" --column 'compass={angle.name}:{angle.unit or 'deg'}'. The unit may be rad or deg"
    )


def _taken(columns: dict[str, Column]) -> set[int]:
    return {column.index for column in columns.values()}


def _unit_in(text: str) -> str:
    return folded(text).strip("()[] ")


def _readings(name: str, role: str) -> dict[str, str]:
    """Map each name that a header cell could stand for to the unit that it then has."""
    if match := _FIELD.fullmatch(folded(name)):
        name = match[1].replace("translation", "position").replace("rotation", "orientation")
    if match := _BRACKETS.fullmatch(folded(name)):
        # A date's format or zone is no unit.
        unit = "" if re.match(r"utc|iso|yy|hh|-$", match[2]) or not _ROLES[role][0] else match[2]
        return {squeezed(match[1]): unit}
    whole, readings = squeezed(name), {}
    for unit in _ROLES[role][0]:
        ending = squeezed(unit)
        # A one-letter unit must be set off: "times" is not "time_s".
        apart = len(ending) > 1 or re.search(rf"[\W_]{ending}$", folded(name))
        if ending and whole.endswith(ending) and apart:
            readings[whole.removesuffix(ending)] = unit
    if not readings and whole in _TIMES and len(whole) > 2 and role == "time":
        readings["time"] = whole  # "seconds"
    return readings | {whole: "°" if folded(name).endswith("°") else ""}


def _usual(header: Sequence[str], role: str, names: str, taken: set[int]) -> Column | None:
    readings = [{} if n in taken else _readings(name, role) for n, name in enumerate(header)]
    for wanted in names.split():
        for index, reading in enumerate(readings):
            if wanted in reading:
                return Column(index, header[index].strip(), reading[wanted])
    return None


def _named(header: Sequence[str], role: str, text: str) -> Column | None:
    """Find NAME[:UNIT], where the name may have a colon of its own."""
    choices = [(text, ""), *([tuple(text.rsplit(":", 1))] if ":" in text else [])]
    for form in (str.strip, squeezed):
        for name, unit in choices:
            for index, cell in enumerate(header):
                if form(name) and form(cell) == form(name):
                    own = max(_readings(cell, role).values(), key=len)
                    return Column(index, cell.strip(), folded(unit) or own)
    return None
