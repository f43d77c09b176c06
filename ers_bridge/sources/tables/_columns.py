"""Finds the role and the unit of each column, from a table's header and the --column flags."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...core import SourceError
from ._layouts import layout_of
from ._roles import ANGLES, DEGREE, QUATERNION, ROLES, TIMES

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
    units = ROLES[role][0]
    if role == "time" and (rate := _RATE.fullmatch(column.unit)) and float(rate[1]):
        return 1e9 / float(rate[1])
    if not column.unit:
        return {"time": 1e9, "compass": DEGREE}.get(role, 1)
    if role != "time" and column.unit.startswith("-") and column.unit[1:] in units:
        return -units[column.unit[1:]]
    if column.unit not in units:
        raise SourceError(
            f"the column {column.name!r} has the unit {column.unit!r}, which is not known for"
            f" {role}. Give --column '{role}={column.name}:UNIT' with one of {', '.join(units)}"
        )
    return units[column.unit]


def is_unit(role: str, text: str) -> bool:
    return _unit_in(text) in ROLES[role][0]


def with_unit(column: Column, text: str) -> Column:
    return replace(column, unit=column.unit or _unit_in(text))


def read_flags(flags: Sequence[str]) -> dict[str, str]:
    """Return NAME[:UNIT] by role. An empty one says that no column has the role."""
    given = {}
    for flag in flags:
        role, equals, rest = flag.partition("=")
        if not equals or role not in ROLES or role in given:
            raise SourceError(
                f"--column {flag}: expected ROLE=NAME[:UNIT], once for any of {', '.join(ROLES)}"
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
    for role, (_, names) in ROLES.items():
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
    if not columns.keys() >= set(QUATERNION) or columns.keys() & {"yaw", "compass"}:
        unused.update(QUATERNION)
    columns = {role: column for role, column in columns.items() if role not in unused}
    sized = {"z", "length"} & columns.keys() or {"z", "height"} & given.keys()
    if position == geodetic and "height" in columns and not sized:
        columns["z"] = columns.pop("height")  # a receiver's height is its altitude
    _settle_angle(header, columns, given)
    for column in columns.values():
        if [folded(name) for name in header].count(folded(column.name)) > 1:
            raise SourceError(f"several columns are named {column.name!r}; rename all but one")
    return columns


def other_id_column(header: Sequence[str], columns: dict[str, Column]) -> Column | None:
    """Return a second column that may name the vehicles, other than one called just `id`."""
    names = ROLES["id"][1].replace(" id ", " ")
    return _usual(header, "id", names, _taken(columns))


def _settle_angle(header: Sequence[str], columns: dict[str, Column], given: dict[str, str]) -> None:
    if columns.keys() >= {"yaw", "compass"}:
        del columns["yaw" if given.get("compass") else "compass"]
    if {"yaw", "compass", "qw"} & (columns.keys() | given.keys()):
        return
    if not (angle := _usual(header, "yaw", _UNCLEAR_ANGLES, _taken(columns))):
        return
    if "latitude" in columns and ANGLES.get(angle.unit) == DEGREE:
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
        unit = "" if re.match(r"utc|iso|yy|hh|-$", match[2]) or not ROLES[role][0] else match[2]
        return {squeezed(match[1]): unit}
    whole, readings = squeezed(name), {}
    for unit in ROLES[role][0]:
        ending = squeezed(unit)
        # A one-letter unit must be set off: "times" is not "time_s".
        apart = len(ending) > 1 or re.search(rf"[\W_]{ending}$", folded(name))
        if ending and whole.endswith(ending) and apart:
            readings[whole.removesuffix(ending)] = unit
    if not readings and whole in TIMES and len(whole) > 2 and role == "time":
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
    choices = [[text, ""], text.rsplit(":", 1)] if ":" in text else [[text, ""]]
    for form in (str.strip, squeezed):
        for name, unit in choices:
            for index, cell in enumerate(header):
                if form(name) and form(cell) == form(name):
                    own = max(_readings(cell, role).values(), key=len)
                    return Column(index, cell.strip(), folded(unit) or own)
    return None
