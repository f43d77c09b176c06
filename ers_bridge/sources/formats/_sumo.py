"""Reads SUMO's floating-car data, one timestep at a time."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from pathlib import Path
from xml.parsers import expat

import numpy as np

from ...core import Counters, Settings, SourceError, log, with_progress, wrapped
from ..poses import MAP, Adjustments, EnuFrame, Plausibility, PoseValues, Row
from ..timeline import Contents, SampleStore, completed, snapshot_timeline, store_snapshots
from ._text import SECOND_NS, clock_nanoseconds, nanoseconds, open_text

Timestep = tuple[int, list[Row]]

# SUMO copies its configuration into a comment at the top.
_GEO = re.compile(r'<fcd-output\.geo\s+value="(true|1|yes|on|x)"', re.IGNORECASE)
_GEO_COLUMNS = ["latitude=y", "longitude=x"]
_CHARACTERS_AT_A_TIME = 1 << 16
_TIMESTEPS_CHECKED = 100


def read_sumo(path: Path, settings: Settings) -> Contents:
    if settings.columns and sorted(settings.columns) != _GEO_COLUMNS:
        raise SourceError("of --column, SUMO's XML takes only longitude=x with latitude=y")
    adjustments, enu = (
        Adjustments(settings.start_poses, settings.offsets),
        EnuFrame(settings.origin),
    )
    adjustment = adjustments.of()
    if problem := adjustments.problem():
        raise SourceError(problem)
    parser, store = _Parser(path, geodetic=bool(settings.columns)), SampleStore()
    timesteps = _checked(_in_metres(parser, enu), path)
    snapshots = map(adjustment.snapshot, completed(timesteps, settings.frame or MAP))
    timeline = snapshot_timeline(store, store_snapshots(snapshots, store), Counters(str(path)))
    if parser.others:
        log.warning("%s: %d entries of persons and containers are left out", path, parser.others)
    if timeline is None:
        raise SourceError(f"{path} holds no vehicle")
    if enu.given and not parser.geodetic:
        raise SourceError(f"--origin is for latitudes and longitudes, but {path} is in metres")
    facts = [("reading", "SUMO floating-car data")]
    return Contents([timeline], facts + ([("origin", str(enu))] if parser.geodetic else []))


def compass_yaw(degrees: float) -> float:
    """Return the yaw of an angle that is clockwise from north."""
    yaw = math.radians(90 - degrees)
    return yaw if -math.pi < yaw <= math.pi else float(wrapped(yaw))


class _Parser:
    def __init__(self, path: Path, *, geodetic: bool) -> None:
        self.geodetic = geodetic
        self.others = 0
        self._path = path
        self._begun = False
        self._open: Timestep | None = None
        self._last_ns: int | None = None
        self._done: list[Timestep] = []
        self._expat = expat.ParserCreate()
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CommentHandler = self._comment

    def __iter__(self) -> Iterator[Timestep]:
        with open_text(self._path) as file:
            try:
                # Read by lines: in a gzip file that is cut off, a longer read loses the last whole
                # lines.
                while text := file.readline(_CHARACTERS_AT_A_TIME):
                    self._expat.Parse(text)
                    yield from self._done
                    self._done.clear()
                ended = self._ends_well()
            except EOFError:
                ended = False
            except expat.ExpatError as error:
                raise SourceError(f"{self._path} is not well-formed XML: {error}") from None
        yield from self._done
        if not ended:
            log.warning("%s is cut off; reading the whole timesteps that it holds", self._path)

    def _ends_well(self) -> bool:
        try:
            self._expat.Parse("", True)
        except expat.ExpatError:
            return False
        return True

    def _comment(self, text: str) -> None:
        self.geodetic |= bool(_GEO.search(text))

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        try:
            if not self._begun and tag != "fcd-export":
                raise ValueError(f"expected the <fcd-export> of `sumo --fcd-output`, not <{tag}>")
            self._begun = True
            if tag == "vehicle":
                if self._open is None:
                    raise ValueError("a vehicle is outside any timestep")
                self._open[1].append(_vehicle(attributes))
            elif tag == "timestep":
                self._open = self._time(attributes["time"]), []
            elif tag in ("person", "container"):
                self.others += 1
        except (KeyError, ValueError) as error:
            what = f"the {tag} has no {error}" if isinstance(error, KeyError) else error
            raise SourceError(
                f"{self._path}, line {self._expat.CurrentLineNumber}: {what}"
            ) from None

    def _time(self, text: str) -> int:
        try:
            time_ns = clock_nanoseconds(text) if ":" in text else nanoseconds(text)
        except (ArithmeticError, ValueError):
            time_ns = None
        if time_ns is None or abs(time_ns) >= 2**31 * SECOND_NS:
            raise ValueError(f"{text!r} is no time")
        if self._last_ns is not None and time_ns <= self._last_ns:
            raise ValueError(
                f"the time {text} is not after the one before. For short steps, SUMO needs a"
                " higher --precision"
            )
        self._last_ns = time_ns
        return time_ns

    def _end(self, tag: str) -> None:
        if tag == "timestep" and self._open is not None:
            self._done.append(self._open)
            self._open = None


def _vehicle(attributes: dict[str, str]) -> Row:
    def number(name: str) -> float:
        if math.isfinite(value := float(attributes[name])):
            return value
        raise ValueError(f"{name} is {value}")

    z = number("z") if "z" in attributes else math.nan
    yaw = compass_yaw(number("angle")) if "angle" in attributes else math.nan
    speed = number("speed") if "speed" in attributes else math.nan
    pose = number("x"), number("y"), z, yaw, speed, 0.0
    return Row(pose, attributes["id"], attributes.get("type", ""))


def _in_metres(parser: _Parser, enu: EnuFrame) -> Iterator[Timestep]:
    for time_ns, rows in with_progress(parser, "reading", "timesteps"):
        poses = np.array([row.pose for row in rows]).reshape(-1, 6)
        if parser.geodetic and rows:
            longitude, latitude, altitude = poses.T[:3]
            if abs(latitude).max() > 90:
                raise SourceError(f"the y at {time_ns / 1e9:g} s is no latitude")
            enu.settle(*poses[0, [1, 0, 2]].tolist())
            poses[:, :3] = np.column_stack(enu.local(latitude, longitude, altitude))
        poses[np.isnan(poses[:, 2]), 2] = 0.0
        yield (
            time_ns,
            [Row(tuple(p), *row[1:]) for p, row in zip(poses.tolist(), rows, strict=True)],
        )


def _checked(timesteps: Iterator[Timestep], path: Path) -> Iterator[Timestep]:
    """Yield the timesteps, and check that their x and y are not degrees read as metres."""
    check, count = Plausibility(), 0
    before: dict[str, PoseValues] = {}
    before_ns = 0
    for time_ns, rows in timesteps:
        if rows and (count := count + 1) <= _TIMESTEPS_CHECKED:
            for row in rows:
                if row.id in before:
                    check.add((time_ns - before_ns) / 1e9, before[row.id], row.pose)
            before, before_ns = {row.id: row.pose for row in rows}, time_ns
        yield time_ns, rows
    if check.in_degrees:
        raise SourceError(
            f"{path}: x and y change too little for the speeds, as with --fcd-output.geo. If they"
            " are degrees, give --column longitude=x --column latitude=y"
        )
