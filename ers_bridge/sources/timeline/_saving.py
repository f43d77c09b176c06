"""Saves what was read from a file, so that other processes can use it without reading it again."""

import itertools
import pickle
from pathlib import Path
from typing import Any, BinaryIO

from ._blocks import BlockFile
from ._store import SampleStore


def save_reading(value: object, path: Path) -> None:
    """The temporary files that the value holds are copied beside `path`."""
    with path.open("wb") as file:
        _Saver(file, path).dump(value)


def load_reading(path: Path) -> Any:
    """Load what this release has just saved, and nothing else: it is a pickle."""
    with path.open("rb") as file:
        return pickle.load(file)


class _Saver(pickle.Pickler):
    def __init__(self, file: BinaryIO, path: Path) -> None:
        super().__init__(file, 5)
        self._copies = (path.with_name(f"{path.name}.{n}") for n in itertools.count())

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, (BlockFile, SampleStore)):
            return type(value), value.save(next(self._copies))
        return NotImplemented
