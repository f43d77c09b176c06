"""Reads a CSV trace, whose rows may come in any order."""

from __future__ import annotations

import itertools
import math
import struct
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from ...bags import natural_order
from ...core import MAX_TEXT_BYTES, Counters, Settings, SourceError, log, with_progress, wrapped
from ..poses import MAP, Adjustments, EnuFrame, Plausibility, PoseValues, Row, yaw_of
from ..timeline import Contents, Sample, SampleStore, Trajectories
from ._csv_cells import Numbers, Times, decimal_mark
from ._csv_columns import factor, squeezed
from ._csv_ids import IdCheck
from ._csv_table import Table
from ._sumo import compass_yaw
from ._text import SECOND_NS

_TEXTS = ("time", "date", "id", "type")
_POSITIONS = ("x", "y", "latitude", "longitude")
# A stored row holds its line number, pose and size. The vehicle's type follows as text.
_RECORD = struct.Struct("<q9d")
_ONLY_VEHICLE = "vehicle"
_BATCH = 512
_SPARSE_NS = 5 * SECOND_NS


def read_csv(path: Path, settings: Settings) -> Contents:
    try:
        return _Reader(path, settings).contents()
    except SourceError as error:
        raise SourceError(f"{path}: {error}") from None


class _Reader:
    def __init__(self, path: Path, settings: Settings) -> None:
        self._path = path
        self._settings = settings
        self._table = table = Table(path, settings.columns)
        self._columns = table.columns
        self._factors = {r: factor(r, c) for r, c in table.columns.items() if r not in _TEXTS}
        numeric = [table.columns[role].index for role in (*self._factors, "time")]
        cells = ((line, index, row[index]) for line, row in table.rows() for index in numeric)
        mark, warning = decimal_mark(cells, table.separator)
        self._warnings = [warning] if warning else []
        self._numbers = Numbers(mark, table.separator)
        self._times = Times(table.columns["time"], self._numbers)
        self._geodetic = "latitude" in table.columns
        self._enu = EnuFrame(settings.origin)
        self._store = SampleStore()
        self._series: dict[str, int] = defaultdict(self._store.new_series)
        self._check = Plausibility()
        self._ids = IdCheck(table)
        self._jump = ""  # the first that no vehicle could make
        self._zero_rows = 0
        self._far_from_zero = False  # then a latitude and longitude of 0 stand for no fix
        self._widest_yaw = 0.0
        self._has_z = False

    def contents(self) -> Contents:
        settings = self._settings
        adjustments = Adjustments(settings.start_poses, settings.offsets)
        if self._enu.given and not self._geodetic:
            raise SourceError("--origin is for latitudes and longitudes, but the file has x and y")
        self._fill()
        vehicles = sorted(self._series, key=natural_order)
        if self._geodetic:
            self._settle_origin(vehicles)
        trajectories = Trajectories(Counters(str(self._path)), settings.frame or MAP, self._store)
        for vehicle in with_progress(vehicles, "sorting", "vehicles"):
            samples = partial(self._samples, vehicle)
            for (before_ns, before), (after_ns, after) in itertools.pairwise(samples()):
                seconds = (after_ns - before_ns) / SECOND_NS
                if (way := self._check.add(seconds, before.pose, after.pose)) and not self._jump:
                    self._jump = (
                        f"{vehicle!r} moves {way:.0f} m in {seconds:g} s, at the time"
                        f" {after_ns / SECOND_NS:.3f} s"
                    )
            trajectories.add(vehicle, samples, adjustments.of(vehicle))
        if problem := adjustments.problem():
            raise SourceError(problem)
        self._times.check(trajectories.first_ns, trajectories.last_ns)
        self._judge(trajectories)
        return Contents([trajectories], self._facts())

    def _fill(self) -> None:
        """Sort the rows by vehicle and time."""
        columns = self._columns
        # SUMO writes a row with only a time for an empty step, and for a person.
        own = [columns[role].index for role in ("id", *_POSITIONS) if role in columns]
        empty = 0
        for line, cells in with_progress(self._table.rows(), "reading", "rows"):
            if not any(cells[index] for index in own):
                empty += 1
                continue
            values, role = {}, "time"
            try:
                date = cells[columns["date"].index] if "date" in columns else ""
                time_ns = self._times.read(cells[columns["time"].index], date)
                for role, scale in self._factors.items():
                    read = self._numbers.value if role in _POSITIONS else self._numbers.optional
                    values[role] = read(cells[columns[role].index]) * scale
                    if role in ("latitude", "longitude"):
                        _check_degrees(role, values[role])
                names = {"id": _ONLY_VEHICLE, "type": ""}
                for role in names.keys() & columns.keys():
                    names[role] = _text(cells[columns[role].index], required=role == "id")
            except ValueError as error:
                column = columns[role]
                cell = cells[column.index][:60]
                raise SourceError(
                    f"line {line}: {cell!r} in the column {column.name!r} {error}"
                ) from None
            self._ids.add(names["id"], cells)
            if self._geodetic:
                degrees = max(abs(values["latitude"]), abs(values["longitude"]))
                self._zero_rows += not degrees
                self._far_from_zero |= degrees > 1
            size = (values.get(side, 0.0) for side in ("length", "width", "height"))
            record = _RECORD.pack(line, *self._pose(values), *(s if s > 0 else 0.0 for s in size))
            self._store.add(self._series[names["id"]], time_ns, record + names["type"].encode())
        if empty:
            log.info("%s: %d rows with no vehicle are left out", self._path, empty)
        if not self._series:
            raise SourceError("it has a header, but no rows of vehicles")

    def _pose(self, values: dict[str, float]) -> PoseValues:
        yaw, speed, z, vx, vy, rate = (
            values.get(role, math.nan) for role in ("yaw", "speed", "z", "vx", "vy", "yaw_rate")
        )
        self._has_z |= not math.isnan(z)
        if abs(yaw) > self._widest_yaw:
            self._widest_yaw = abs(yaw)
        if not math.isnan(values.get("compass", math.nan)):
            yaw = compass_yaw(math.degrees(values["compass"]))
        elif abs(yaw) >= math.pi and self._factors["yaw"] != 1:
            yaw = float(wrapped(yaw))
        if not math.isnan(vx + vy):
            if math.isnan(yaw) and (vx or vy):
                yaw = yaw_of(vx, vy, speed)
                speed = math.hypot(vx, vy) if math.isnan(speed) else speed
            elif math.isnan(speed):
                speed = 0.0 if math.isnan(yaw) else vx * math.cos(yaw) + vy * math.sin(yaw)
        first, second = _POSITIONS[2:] if self._geodetic else _POSITIONS[:2]
        return values[first], values[second], z, yaw, speed, rate

    def _settle_origin(self, vehicles: list[str]) -> None:
        firsts = (one for name in vehicles for one in itertools.islice(self._records(name), 1))
        self._enu.settle(*min(firsts, key=lambda sample: sample[0])[1].pose[:3])

    def _records(self, vehicle: str) -> Iterator[Sample]:
        """Yield a vehicle's rows by time. One that is repeated counts once."""
        last_ns, last, last_line = None, b"", 0
        for time_ns, data in self._store.entries(self._series[vehicle]):
            line, x, y, z, yaw, speed, rate, length, width, height = _RECORD.unpack_from(data)
            if self._far_from_zero and x == y == 0:
                continue
            if time_ns == last_ns:
                if data[8:] == last[8:]:
                    continue
                hint = "" if "id" in self._columns else ". Name the ids with --column id=NAME"
                raise SourceError(
                    f"lines {last_line} and {line} give different rows for {vehicle!r} at the same"
                    f" time{hint}"
                )
            if math.isnan(z) and self._has_z:
                raise SourceError(
                    f"line {line}: the column {self._columns['z'].name!r} is empty. To do without"
                    " it, give --column z="
                )
            last_ns, last, last_line = time_ns, data, line
            pose = x, y, z if self._geodetic or self._has_z else 0.0, yaw, speed, rate
            kind = data[_RECORD.size :].decode()
            yield time_ns, Row(pose, vehicle, kind, (length, width, height))

    def _samples(self, vehicle: str) -> Iterator[Sample]:
        records = self._records(vehicle)
        if not self._geodetic:
            yield from records
        while batch := list(itertools.islice(records, _BATCH)):
            poses = np.array([row.pose for _, row in batch])
            poses[:, :3] = np.column_stack(self._enu.local(*poses.T[:3]))
            for (time_ns, row), pose in zip(batch, poses.tolist(), strict=True):
                yield time_ns, row._replace(pose=tuple(pose))

    def _judge(self, trajectories: Trajectories) -> None:
        """Refuse what is likely to be misread, and warn of what may be."""
        columns, check = self._columns, self._check
        if check.in_degrees and not self._geodetic:
            raise SourceError(
                "the positions change too little for the speeds. If they are degrees, give"
                f" --column 'longitude={columns['x'].name}' --column 'latitude={columns['y'].name}'"
                "; if not, give the unit of time with --column time=NAME:UNIT"
            )
        if self._widest_yaw > math.tau + 0.01 and not columns["yaw"].unit and not check.yaw_fits:
            name = columns["yaw"].name
            raise SourceError(
                f"the column {name!r} goes up to {self._widest_yaw:g}, which is much for radians."
                f" Give --column 'yaw={name}:deg' or 'yaw={name}:rad'; or if it is clockwise from"
                f" north, 'compass={name}:deg'"
            )
        fleeting = not trajectories.interval_ns and trajectories.first_ns < trajectories.last_ns
        warnings = [
            *self._warnings,
            *check.warnings(),
            *self._speed_warnings(trajectories.interval_ns),
            *self._ids.warnings(self._series, fleeting=fleeting),
        ]
        if self._far_from_zero and self._zero_rows:
            warnings.append(
                f"{self._zero_rows} rows at latitude and longitude 0 are left out as having no fix"
            )
        if "frontsightdistance" in map(squeezed, self._table.header):
            warnings.append(
                "highD gives a box's corner and y downwards, and both are kept as they are"
            )
        for warning in warnings:
            log.warning("%s: %s", self._path, warning)

    def _speed_warnings(self, interval_ns: int) -> Iterator[str]:
        columns, check = self._columns, self._check
        if self._jump:
            yield (
                f"{self._jump}, which no vehicle can. Look there for a wrong position or a shared"
                " id. If a unit of time or position is wrong, give it with --column ROLE=NAME:UNIT"
            )
        slow = f"no vehicle is faster than {check.top_speed:.2g} m/s"
        if check.maybe_milliseconds and self._times.bare and interval_ns >= _SPARSE_NS:
            time = columns["time"].name
            yield (
                f"{slow}, and samples are {interval_ns / SECOND_NS:g} s apart. If the column"
                f" {time!r} is not in seconds, give its unit, as in --column 'time={time}:ms'; if"
                f" it is, 'time={time}:s'"
            )
        if check.maybe_degrees and not self._geodetic and not columns["x"].unit:
            x, y = columns["x"].name, columns["y"].name
            yield (
                f"{slow}. If the positions are degrees, give --column 'longitude={x}' --column"
                f" 'latitude={y}'; if they are metres, --column 'x={x}:m'"
            )

    def _facts(self) -> list[tuple[str, str]]:
        used = sorted(self._columns.items(), key=lambda pair: pair[1].index)
        named = [f"{role}={one.name}" + f":{one.unit}" * bool(one.unit) for role, one in used]
        taken = {column.index for _, column in used}
        rest = [
            name for index, name in enumerate(self._table.header) if name and index not in taken
        ]
        facts = [("columns", ", ".join(named)), ("not used", ", ".join(rest))]
        return [fact for fact in (*facts, ("origin", str(self._enu))) if fact[1]]


def _check_degrees(role: str, value: float) -> None:
    if abs(value) > (90 if role == "latitude" else 360):
        raise ValueError(f"is no {role} in degrees")


def _text(cell: str, *, required: bool) -> str:
    try:
        length = len(cell.encode())
    except UnicodeEncodeError:
        raise ValueError("is not UTF-8; save the file in that encoding") from None
    if required and not cell:
        raise ValueError("is empty")
    if length > MAX_TEXT_BYTES or "\0" in cell:
        raise ValueError(f"has a NUL or is over {MAX_TEXT_BYTES} bytes long")
    return cell
