"""KITTI poses: a 3 by 4 matrix on each line, of a camera whose x is right, y down and z ahead."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...core import Settings, SourceError
from ..tables import Record
from ..timeline import Contents
from ._format import Format, first_numbers, from_rows, numbered_lines, suffix_of

_RATE_HZ = 10


def _fits(path: Path, head: str) -> bool:
    if suffix_of(path) == ".kitti":
        return True
    if len(numbers := first_numbers(head)) != 12:
        return False
    turn = np.clip(numbers, -2, 2).reshape(3, 4)[:, :3]
    return bool(np.allclose(turn @ turn.T, np.eye(3), atol=0.01))


def _times_file(path: Path) -> Path | None:
    """Find the poses' times. The data set has poses/00.txt and sequences/00/times.txt."""
    folder = path.absolute().parent
    places = (folder.parent / "sequences" / path.stem / "times.txt", folder / "times.txt")
    return next(filter(Path.is_file, places), None)


def _rows(path: Path) -> Iterator[Record]:
    times = [text for _, text in numbered_lines(file)] if (file := _times_file(path)) else []
    if times and len(times) != (count := sum(1 for _ in numbered_lines(path))):
        raise SourceError(f"it has {count} poses, but {file} has {len(times)} times")
    for frame, (line, text) in enumerate(numbered_lines(path)):
        if len(matrix := first_numbers(text)) != 12:
            yield {"line": line, "problem": "it is not 12 numbers"}
            continue
        right, down, ahead = matrix[3::4]
        yield {
            "line": line,
            "id": "vehicle",
            "time_s": times[frame] if times else frame / _RATE_HZ,
            "x": ahead,
            "y": 0.0 - right,
            "z": 0.0 - down,
            "yaw": math.atan2(0.0 - matrix[2], matrix[10]),
        }


def _read(path: Path, settings: Settings) -> Contents:
    times = f"with the times in {file}" if (file := _times_file(path)) else f"at {_RATE_HZ} Hz"
    return from_rows(f"KITTI poses, {times}", _rows)(path, settings)


FORMAT = Format("kitti", _fits, _read)
