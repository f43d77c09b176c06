"""Turns a table's batches of cells into blocks of samples, and leaves out the unusable rows."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ...core import MAX_TEXT_BYTES, SourceError, wrapped
from ..poses import (
    SIZE,
    TWIST,
    Block,
    Column as Array,
    compass_yaws,
    elementwise,
    is_on_earth,
    misreading,
    rotated,
    taken,
    yaws_of,
)
from ..timeline import PERSON, PERSON_MARK, Names, Samples
from ._columns import factor, squeezed
from ._ids import IdCheck
from ._layouts import HIGHD, layout_of
from ._numbers import Numbers, Problems, decimal_mark
from ._rejects import Rejects
from ._roles import QUATERNION, TEXTS
from ._sumo import SumoTable
from ._table import Batch, Table, arrow, as_mask, distinct, is_empty
from ._times import Times

_ONLY_VEHICLE = "vehicle"


class BatchReader:
    """Reads a table as blocks. Latitudes and longitudes come out as x and y, still in degrees."""

    def __init__(self, table: Table, samples: Samples, rejects: Rejects, twist_frame: str) -> None:
        self.table, self.columns = table, table.columns
        self.geodetic = "latitude" in table.columns
        self.ids, self.runs = IdCheck(table), Names()
        self.containers = self.no_fixes = 0
        self.widest_yaw = 0.0
        self.classes: dict[str, str] = {}  # the types by id, where another file has them
        self._samples, self._rejects = samples, rejects
        self._position = ("latitude", "longitude") if self.geodetic else ("x", "y")
        self._factors = {r: factor(r, c) for r, c in self.columns.items() if r not in TEXTS}
        mark, self.warning = decimal_mark(self._marked_cells(), table.separator)
        self._numbers = Numbers(mark, table.separator)
        self.times = Times(self.columns["time"], self._numbers)
        self.is_twist = "vx" in self.columns and "twist" in squeezed(self.columns["vx"].name)
        self._child_twist = self.is_twist if twist_frame == "auto" else twist_frame == "child"
        # The INTERACTION data set defines its velocities in the world's frame.
        self._is_frame_known = "psirad" in map(squeezed, table.header)
        self._has_corners = layout_of(set(map(squeezed, table.header))) == HIGHD
        self._sumo = SumoTable(table)

    def blocks(self) -> Iterator[Block]:
        own = [column.index for column in (*self.columns.values(), self.ids.other) if column]
        first = [0] if self.table.separator else []  # it shows whether a row is a comment
        for batch in self.table.batches({*own, *first, *self._sumo.indexes}):
            for line, reason, *vehicle in batch.broken:
                self._rejects.add(line, reason, vehicles=vehicle)
            if len(batch.lines):
                with np.errstate(all="ignore"):
                    block = self._block(self._sumo.merged(batch))
                yield block

    def _marked_cells(self) -> Iterator[tuple[int, int, str]]:
        """Yield the different cells that can show the decimal mark, with line and column."""
        indexes = [self.columns[role].index for role in (*self._factors, "time")]
        for batch in self.table.batches(indexes) if self.table.separator else ():
            found: list[tuple[int, int, str]] = []
            for index in indexes:
                cells = batch.cells[index]
                telling = arrow().compute.match_substring_regex(cells, r"[.,]|^\D?\d{3}$")
                texts, codes = distinct(cells.filter(telling))
                lines = batch.lines[as_mask(telling)][np.unique(codes, return_index=True)[1]]
                found += zip(lines.tolist(), [index] * len(texts), texts, strict=True)
            yield from sorted(found)

    def _block(self, batch: Batch) -> Block:
        cells = {role: batch.cells[column.index] for role, column in self.columns.items()}
        persons, containers = self._sumo.persons_and_containers(batch)
        self.containers += int(containers.sum())
        # SUMO writes a row with only a time for an empty step.
        blank = [is_empty(cells[role]) for role in ("id", *self._position) if role in cells]
        kept = ~containers & ~np.logical_and.reduce(blank)
        values = {}
        if "status" in cells:
            statuses, _ = self._numbers.read(cells["status"], optional=True)
            self.no_fixes += int((statuses == -1).sum())
            kept &= statuses != -1

        def check(role: str, problems: Problems) -> None:
            self._reject(batch, role, kept, *problems)

        stamps, problems = self.times.read(cells["time"], cells.get("date"), kept)
        check("time", problems)
        for role, scale in self._factors.items():
            numbers, problems = self._numbers.read(cells[role], optional=role not in self._position)
            check(role, problems)
            values[role] = numbers * scale
        first, second = (values[role] for role in self._position)
        if self.geodetic:
            off = ~is_on_earth(first, second)
            check("latitude", (off, lambda row: self._no_degrees(first[row], second[row])))
        names = {}
        for role in ("id", "type", "run"):
            default = [_ONLY_VEHICLE if role == "id" else ""], np.zeros(len(kept), int)
            texts, codes = distinct(cells[role]) if role in cells else default
            names[role] = texts, codes = [text.strip() for text in texts], codes
            self._check_texts(batch, role, texts, codes, kept)
            if role == "id":
                check(role, (np.array([not text for text in texts])[codes], lambda row: "is empty"))
        if self.classes:
            ids, codes = names["id"]
            names["type"] = [self.classes.get(vehicle, "") for vehicle in ids], codes
        self.ids.add(batch, *names["id"], kept & ~persons)
        if persons.any():
            (ids, id_codes), (types, type_codes) = names["id"], names["type"]
            marked = [PERSON_MARK + text for text in ids]
            names["id"] = ids + marked, np.where(persons, id_codes + len(ids), id_codes)
            names["type"] = [*types, PERSON], np.where(persons, len(types), type_codes)
        block = taken(self._poses(values) | {"stamp": stamps, "line": batch.lines}, kept)
        numbering = {"vehicle": self._samples.ids, "type": self._samples.types, "run": self.runs}
        for (key, own), (texts, codes) in zip(numbering.items(), names.values(), strict=True):
            used, numbers = np.flatnonzero(np.bincount(codes[kept])), np.zeros(len(texts), np.int32)
            numbers[used] = own.numbers(texts[code] for code in used.tolist())
            block[key] = numbers[codes[kept]]
        return block

    def _reject(
        self, batch: Batch, role: str, kept: Array, bad: Array, reason: Callable[[int], str]
    ) -> None:
        rows = np.flatnonzero(bad & kept).tolist()
        kept &= ~bad
        if not rows or role not in self.columns:
            return
        column = self.columns[role]
        if self.table.separator:  # a comment or a repeated header is no fault
            texts, codes = distinct(batch.cells[0])
            title = self.table.header[0].strip("#% ") or None
            harmless = [text.startswith("#") or text.strip("\ufeff#% ") == title for text in texts]
            rows = [row for row in rows if not harmless[codes[row]]]
        if rows:
            cell = batch.cells[column.index][rows[0]].as_py()[:60]
            text = f"{cell!r} in the column {column.name!r} {reason(rows[0])}"
            id_column = self.columns.get("id")
            ids = batch.cells[id_column.index].take(rows).to_pylist() if id_column else []
            self._rejects.add(int(batch.lines[rows[0]]), text, len(rows), ids)

    def _check_texts(
        self, batch: Batch, role: str, texts: list[str], codes: Array, kept: Array
    ) -> None:
        """Refuse a text that is no valid id or type, since a whole vehicle would be lost."""
        for code, text in enumerate(texts):
            if "\\udc" in text:
                reason = "is not UTF-8; save the file in that encoding"
            elif "\0" in text or len(text.encode()) > MAX_TEXT_BYTES:
                reason = f"has a NUL or is over {MAX_TEXT_BYTES} bytes long"
            else:
                continue
            for line in batch.lines[kept & (codes == code)][:1]:
                raise SourceError(
                    f"{self.table.place} {line}: {text[:60]!r} in the column"
                    f" {self.columns[role].name!r} {reason}"
                )

    def _no_degrees(self, latitude: float, longitude: float) -> str:
        first, second = self.columns["latitude"].name, self.columns["longitude"].name
        remedies = {
            "swapped": f"give --column 'latitude={second}' --column 'longitude={first}'",
            "scaled": f"give --column 'latitude={first}:e7' --column 'longitude={second}:e7'",
            "projected": f"give --column 'x={second}' --column 'y={first}'",
        }
        guess = misreading(latitude, longitude)
        return (
            f"is no latitude in degrees, beside the longitude {longitude:.10g}. If they are"
            f" {guess}, {remedies[guess]}"
        )

    def _poses(self, values: Block) -> Block:
        first, second = (values[role] for role in self._position)
        unknown = np.full(len(first), math.nan)
        yaw, speed, z, vx, vy, rate = (
            values.get(role, unknown).copy()
            for role in ("yaw", "speed", "z", "vx", "vy", "yaw_rate")
        )
        self.widest_yaw = np.fmax.reduce(abs(yaw), initial=self.widest_yaw)
        if "compass" in values:
            yaw = compass_yaws(np.degrees(values["compass"]))
        elif "qw" in values:
            yaw = _quaternion_yaws(np.array([values[part] for part in QUATERNION]))
        elif self._factors.get("yaw", 1) != 1:
            yaw = wrapped(yaw)
        if "geoid" in values:
            z += np.nan_to_num(values["geoid"])
        if self._has_corners and values.keys() >= {"length", "width"}:
            first = first + values["length"] / 2
            second = second + np.copysign(values["width"] / 2, self._factors["y"])
        block = {"x": first, "y": second, "z": z, "yaw": yaw, "speed": speed, "rate": rate}
        block |= {side: np.fmax(values[side], 0.0) for side in SIZE if side in values}
        return block | (self._velocities(yaw, speed, vx, vy) if "vx" in values else {})

    def _velocities(self, yaw: Array, speed: Array, vx: Array, vy: Array) -> Block:
        """Fill in the yaws and speeds that are missing, and return the rest of the twist."""
        has_velocity, lacks_speed = ~np.isnan(vx + vy), np.isnan(speed)
        pointed = has_velocity & lacks_speed & ~np.isnan(yaw)
        free = has_velocity & np.isnan(yaw)
        if not self._child_twist:
            rows = free & ((vx != 0) | (vy != 0))
            yaw[rows] = yaws_of(vx[rows], vy[rows], speed[rows])
        rows = free & lacks_speed
        speed[rows] = elementwise(math.hypot, vx[rows], vy[rows])
        vx, vy = vx[pointed], vy[pointed]
        cosine, sine = elementwise(math.cos, yaw[pointed]), elementwise(math.sin, yaw[pointed])
        frames = [(vx * cosine + vy * sine, vy * cosine - vx * sine), (vx, vy)]
        own, other = frames[::-1] if self._child_twist else frames
        twist = np.full((3, len(yaw)), math.nan)
        speed[pointed], twist[:, pointed] = own[0], (own[1], *other)
        return dict(zip(TWIST, twist[:1] if self._is_frame_known else twist, strict=False))


def _quaternion_yaws(turns: Array) -> Array:
    """Return the yaws: NaN for a quaternion of zeros, or one whose x axis points up or down."""
    east, north, _ = rotated(tuple(turns / np.linalg.norm(turns, axis=0)), (1.0, 0.0, 0.0))
    return np.where(np.hypot(east, north) > 0.5, yaws_of(east, north, abs(east)), math.nan)
