"""Saves what was read from a file, so that other processes can use it without reading it again."""

from __future__ import annotations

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
    """Only for what this release has just saved: it is a pickle."""
    with path.open("rb") as file:
        return _Loader(file, path).load()


class _Saver(pickle.Pickler):
    def __init__(self, file: BinaryIO, path: Path) -> None:
        super().__init__(file, 5)
        self._path = path
        self._saved: dict[int, tuple[Any, ...]] = {}

    def persistent_id(self, value: Any) -> tuple[Any, ...] | None:
        if not isinstance(value, (BlockFile, SampleStore)):
            return None
        if id(value) not in self._saved:
            name = f"{self._path.name}.{len(self._saved)}"
            self._saved[id(value)] = type(value), name, value.save(self._path.with_name(name))
        return self._saved[id(value)]


class _Loader(pickle.Unpickler):
    def __init__(self, file: BinaryIO, path: Path) -> None:
        super().__init__(file)
        self._path = path

    def persistent_load(self, saved: Any) -> Any:
        kind, name, more = saved
        return kind(self._path.with_name(name), *more)
