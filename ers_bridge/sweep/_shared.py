"""Gives workers the sources and the user's modules, through the sweep's folder."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from ..channel import Buildings
from ..core import BridgeError, Settings, collected_warnings, log, writing
from ..scenario import Inputs, digest, sha256, state_of
from ..sources.timeline import Source, load_reading, save_reading
from ._identity import States

_Read = TypeVar("_Read")


@dataclass
class Shared:
    """The folder of sources and copied modules, which the sweep fills as it checks its plan."""

    folder: Path
    copies: dict[Path, Path] = field(default_factory=dict)  # by the user's folder
    modules: dict[Path, str] = field(default_factory=dict)  # the hashes of the copied files

    def copy_modules(self, folders: Sequence[str], files: Iterable[Path]) -> None:
        """Copy these files and, as they may import them later, the modules in their folders."""
        for folder in map(Path, folders):
            own = {path for path in files if path.is_relative_to(folder)}
            packages = {folder / path.relative_to(folder).parts[0] for path in own}
            own.update(*(top.rglob("*.py") for top in packages), folder.glob("*.py") if own else ())
            for path in filter(Path.is_file, own - self.modules.keys()):
                copies = self.copies.setdefault(folder, self.folder / f"code{len(self.copies)}")
                copy = copies / path.relative_to(folder)
                with writing("copy of a module", copy):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(path.read_bytes())
                self.modules[path] = sha256(copy)


class SharedInputs(Inputs):
    """Reads each source once for all runs. With `states`, it also hashes each file once."""

    def __init__(self, shared: Shared, states: States | None = None) -> None:
        super().__init__()
        self._shared, self._states = shared, states
        self._own_folders = (f"{shared.folder}/",)

    def source(self, path: str, settings: Settings) -> Source:
        return self._once(Inputs.source, path, settings)

    def buildings(
        self, path: str, origin: str, in_degrees: bool = True, projection: str = ""
    ) -> Buildings:
        return self._once(Inputs.buildings, path, origin, in_degrees, projection)

    def module_folders(self, folders: Sequence[str]) -> Sequence[str]:
        """Take the copies only if need be, because a module may read files that are beside it."""
        copies, modules = self._shared.copies, self._shared.modules
        if all(state_of(path) == old for path, old in modules.items()):
            return folders
        return [*(str(copies[path]) for path in map(Path, folders) if path in copies), *folders]

    def original(self, path: Path) -> Path:
        for folder, copies in self._shared.copies.items():
            if path.is_relative_to(copies):
                return folder / path.relative_to(copies)
        return path

    def _state_of(self, path: Path) -> str:
        return state_of(path) if self._states is None else self._states[str(path)]

    def _once(self, read: Callable[..., _Read], *arguments: Any) -> _Read:
        """Save what was read, with its warnings and with the files that it came from."""
        path = self._shared.folder / digest(arguments)[:16]
        if path.exists():
            value: _Read
            value, warnings, opened = load_reading(path)
            for text in warnings:
                log.warning("%s", text)
        else:
            own = Inputs()
            with collected_warnings() as warnings, own.watching():
                value = read(own, *arguments)
            opened = own.opened
            try:
                save_reading((value, warnings, opened), path)
            except (OSError, sqlite3.Error) as error:
                raise BridgeError("output", f"cannot write to {path.parent}: {error}") from None
        self.opened |= opened
        return value
