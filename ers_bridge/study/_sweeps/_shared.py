"""Gives workers the sources and the user's modules, through the sweep's folder."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ...channel import Buildings
from ...core import BridgeError, Settings, log, writing
from ...sources.timeline import Source, load_reading, save_reading
from .._inputs import Inputs, sha256
from .._run import collected_warnings
from ._identity import digest

_Read = TypeVar("_Read")


class SharedInputs(Inputs):
    """The sweep fills it as it checks the combinations, and each run gets a copy of it."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._copies: dict[Path, Path] = {}  # by the user's folder
        self._modules: dict[Path, str] = {}  # the hashes of the files that were copied

    def source(self, path: str, settings: Settings) -> Source:
        return self._once(super().source, path, settings)

    def buildings(self, path: str, origin: str) -> Buildings:
        return self._once(super().buildings, path, origin)

    def copy_modules(self, folders: Sequence[str], files: Iterable[Path]) -> None:
        """Copy these files and, as they may import them later, the modules in their folders."""
        for folder in map(Path, folders):
            own = {path for path in files if path.is_relative_to(folder)}
            packages = {folder / path.relative_to(folder).parts[0] for path in own}
            own.update(*(one.rglob("*.py") for one in packages), folder.glob("*.py") if own else ())
            for path in filter(Path.is_file, own - self._modules.keys()):
                copies = self._copies.setdefault(folder, self._folder / f"code{len(self._copies)}")
                copy = copies / path.relative_to(folder)
                with writing("copy of a module", copy):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(path.read_bytes())
                self._modules[path] = sha256(copy)

    def module_folders(self, folders: Sequence[str]) -> Sequence[str]:
        """Take the copies only if need be, because a module may read files that are beside it."""
        if all(path.is_file() and sha256(path) == old for path, old in self._modules.items()):
            return folders
        return [str(self._copies[one]) for one in map(Path, folders) if one in self._copies] + [
            *folders
        ]

    def original(self, path: Path) -> Path:
        for folder, copies in self._copies.items():
            if path.is_relative_to(copies):
                return folder / path.relative_to(copies)
        return path

    def _once(self, read: Callable[..., _Read], *arguments: Any) -> _Read:
        path = self._folder / digest(arguments)[:16]
        if path.exists():
            value: _Read
            value, warnings = load_reading(path)
            for text in warnings:
                log.warning("%s", text)
            return value
        with collected_warnings() as warnings:
            value = read(*arguments)
        try:
            save_reading((value, warnings), path)
        except (OSError, sqlite3.Error) as error:
            raise BridgeError("output", f"cannot write to {self._folder}: {error}") from None
        return value
