"""Parses SUMO's floating-car XML into blocks of samples."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.parsers import expat

import numpy as np

from ...core import Counters, SourceError
from ..poses import Block, compass_yaws
from ..tables import SECOND_NS, Rejects, clock_nanoseconds, nanoseconds, open_text
from ..timeline import BLOCK_ROWS, PERSON, PERSON_MARK, Samples
from ._sumo_rows import VehicleColumns, Vehicles, is_uniform

# SUMO copies its configuration into a comment at the top, or with --write-metadata into elements.
_GEO = re.compile(r'<fcd-output\.geo\s+value="(true|1|yes|on|x)"', re.IGNORECASE)
_VEHICLE_LINES = re.compile(r"(?<=\n)(?: *<vehicle .*/>\n){2,}")
_LONGEST_READ, _READS_AT_A_TIME = 1 << 10, 1 << 10


class FcdParser:
    def __init__(self, samples: Samples, counters: Counters) -> None:
        self.says_geo = False
        self.stamps: list[int] = []  # of the whole timesteps
        self.rejects, self.unplaced = Rejects(), 0
        self._samples, self._counters = samples, counters
        self._runs: dict[int, tuple[str, int]] = {}  # by line, with their lengths
        self._line = 1
        self._whole: list[Vehicles] = []  # of the timesteps that have ended
        self._open: list[Vehicles] = []
        self._ends: list[int] = []  # where each whole timestep ends among those vehicles
        self._open_ns: int | None = None
        self._expat = expat.ParserCreate()
        self._expat.StartElementHandler = self._start_root
        self._expat.EndElementHandler = self._end
        self._expat.CommentHandler = self._comment

    def blocks(self, path: Path) -> Iterator[Block]:
        is_whole = True
        with open_text(path, newline=None) as file:
            # Read by lines: in a gzip file that is cut off, a longer read loses the last ones.
            reads = iter(partial(file.readline, _LONGEST_READ), "")
            while is_whole:
                lines: list[str] = []
                try:
                    lines.extend(itertools.islice(reads, _READS_AT_A_TIME))
                except EOFError:
                    is_whole = False
                if not lines:
                    break
                self._parse("".join(lines))
                if self._ends and self._ends[-1] >= BLOCK_ROWS:
                    yield self._block()
        if self._ends and self._ends[-1]:
            yield self._block()
        if not (is_whole and self._ends_well()):
            text = "it is cut off; reading the whole timesteps that it holds"
            self._counters.note("cut_off", text)

    def _parse(self, text: str) -> None:
        """Of vehicles on lines that differ only in their values, expat gets just the first.

        It is several times as quick to split the values of the others at their quotes.
        """
        counted_to = 0

        def shortened(run: re.Match[str]) -> str:
            nonlocal counted_to
            if not is_uniform(lines := run[0]):
                return lines
            self._line += text.count("\n", counted_to, run.start())
            self._runs[self._line] = lines, (count := lines.count("\n"))
            self._line, counted_to = self._line + count, run.end()
            return lines[: lines.index("\n")] + "\n" * count

        try:
            self._expat.Parse(_VEHICLE_LINES.sub(shortened, text))
        except expat.ExpatError as error:
            raise SourceError(f"it is not well-formed XML: {error}") from None
        self._line += text.count("\n", counted_to)

    def _ends_well(self) -> bool:
        try:
            self._expat.Parse("", True)
        except expat.ExpatError:
            return False
        return True

    def _comment(self, text: str) -> None:
        self.says_geo |= bool(_GEO.search(text))

    def _start_root(self, tag: str, attributes: dict[str, str]) -> None:
        if tag != "fcd-export":
            raise self._error(f"expected the <fcd-export> of `sumo --fcd-output`, not <{tag}>")
        self._expat.StartElementHandler = self._start

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "person" and attributes.get("vehicle"):
            return  # a passenger
        if tag in ("vehicle", "person"):
            if self._open_ns is None:
                raise self._error(f"a {tag} is outside any timestep")
            if tag == "person":
                attributes |= {"id": PERSON_MARK + attributes.get("id", ""), "type": PERSON}
            line = self._expat.CurrentLineNumber
            self._open.append(Vehicles(line, attributes, *self._runs.pop(line, ("", 1))))
        elif tag == "timestep":
            self._open_ns = self._time(attributes.get("time", ""))
        elif tag == "container":
            self._counters.note("container", "containers are left out")
        elif tag == "fcd-output.geo":
            self._comment(f'<{tag} value="{attributes.get("value")}"')

    def _end(self, tag: str) -> None:
        if tag == "timestep" and self._open_ns is not None:
            self.stamps.append(self._open_ns)
            self._ends.append(sum(self._ends[-1:]) + sum(entry.length for entry in self._open))
            self._whole += self._open
            self._open = []
            self._open_ns = None

    def _time(self, text: str) -> int:
        try:
            time_ns = clock_nanoseconds(text) if ":" in text else nanoseconds(text)
        except (ArithmeticError, ValueError):
            time_ns = None
        if time_ns is None or abs(time_ns) >= 2**31 * SECOND_NS:
            raise self._error(f"{text!r} is no time")
        if self.stamps and time_ns <= self.stamps[-1]:
            raise self._error(
                f"the time {text} is not after the one before. For short steps, SUMO needs a"
                " higher --precision"
            )
        return time_ns

    def _error(self, text: str) -> SourceError:
        return SourceError(f"line {self._expat.CurrentLineNumber}: {text}")

    def _block(self) -> Block:
        """Take the whole timesteps. A vehicle with an unusable number keeps its last pose."""
        count, samples, columns = self._ends[-1], self._samples, VehicleColumns(self._whole)
        stamps = np.repeat(self.stamps[-len(self._ends) :], np.diff([0, *self._ends]))
        self._whole, self._ends = [], []
        bad = np.zeros(count, bool)
        x, y, z, angle, speed = (
            columns.numbers(name, self.rejects, bad) for name in ("x", "y", "z", "angle", "speed")
        )
        x[bad] = y[bad] = math.nan
        self.unplaced += int(bad.sum())
        return {
            "stamp": stamps,
            "line": samples.count + np.arange(count),
            "vehicle": samples.ids.numbers(columns.texts("id")),
            "type": samples.types.numbers(columns.texts("type")),
            "x": x,
            "y": y,
            "z": z,
            "yaw": compass_yaws(angle),
            "speed": speed,
            "rate": np.zeros(count),
        }
