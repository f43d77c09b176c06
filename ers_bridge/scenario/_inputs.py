"""How a run gets at its files, and which ones it has read."""

from __future__ import annotations

import functools
import hashlib
import importlib.util
import json
import os
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ..bags import bag_at
from ..channel import Buildings
from ..core import Settings, share_folder
from ..sources.formats import open_source, read_buildings
from ..sources.timeline import Source

_EVENTS = frozenset(("open", "sqlite3.connect", "os.listdir", "os.scandir"))
_WRITES = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share")

# By a run's thread: its inputs, and the threads that were there before it.
_watched: dict[int, tuple[Inputs, set[int | None]]] = {}
_own_reading = threading.local()


class Inputs:
    """Each file's state is noted as it was when the run first came to it: see state_of()."""

    def __init__(self) -> None:
        self.opened: dict[str, str] = {}
        self.named: dict[str, str] = {}  # these may be read where Python does not see it
        self.written: set[str] = set()
        self.has_relative_path = False
        self._own_folders: tuple[str, ...] = ()

    def source(self, path: str, settings: Settings) -> Source:
        self.hashes(Path(path))
        return open_source(path, settings)

    def buildings(
        self, path: str, origin: str, in_degrees: bool = True, projection: str = ""
    ) -> Buildings:
        self.hashes(Path(path))
        return read_buildings(Path(path), origin, in_degrees, projection)

    def module_folders(self, folders: Sequence[str]) -> Sequence[str]:
        """Return where to import the modules of these folders from."""
        return folders

    def original(self, path: Path) -> Path:
        """Return what a path in module_folders() stands for."""
        return path

    def hashes(self, path: Path) -> dict[str, str]:
        """Note a file, or each file of a bag, and return their SHA-256."""
        whole = bag_at(path) or path
        files = filter(Path.is_file, sorted(whole.iterdir()) if whole.is_dir() else [whole])
        return dict(self._note(file, self.opened) for file in files)

    def name(self, files: Iterable[Path]) -> None:
        for file in files:
            self._note(file, self.named)

    def states(self) -> dict[str, str]:
        """Return all that the run depends on, by absolute path."""
        named = {name: state for name, state in self.named.items() if name not in self.written}
        return dict(sorted((named | self.opened).items()))

    def files(self) -> dict[str, str]:
        """Return the SHA-256 of each file that the run depends on."""
        return {name: state for name, state in self.states().items() if " " not in state}

    @contextmanager
    def watching(self, own_folder: Path | None = None) -> Iterator[None]:
        """Note what this thread, and any that starts from now on, opens outside `own_folder`."""
        _add_hook()
        if own_folder:
            self._own_folders += (f"{os.path.abspath(own_folder)}/",)
        thread, outer = threading.get_ident(), _watched.get(threading.get_ident())
        _watched[thread] = self, {other.ident for other in threading.enumerate()}
        try:
            yield
        finally:
            del _watched[thread]
            if outer:
                _watched[thread] = outer

    def _note(self, path: Path, states: dict[str, str]) -> tuple[str, str]:
        name = os.path.abspath(self.original(path))
        if name not in states:
            states[name] = self._state_of(path)
        return name, states[name]

    def _state_of(self, path: Path) -> str:
        return state_of(path)

    def _saw(self, given: str, is_written: bool) -> None:
        path = Path(os.path.abspath(given))
        if ".pyc" in path.suffixes:
            if is_written:
                return
            path = Path(importlib.util.source_from_cache(str(path)))
        name = str(self.original(path))
        if "-packages/" in name or f"{name}/".startswith(_installed() + self._own_folders):
            return
        if is_written:
            self.written.add(name)
        elif name not in self.written:
            self._note(path, self.opened)
            self.has_relative_path |= not os.path.isabs(given)


def state_of(path: Path) -> str:
    """Return a file's SHA-256. For a folder, and for what is absent, return words."""
    _own_reading.is_on = True
    try:
        if path.is_dir():
            return f"files {digest(sorted(file.name for file in path.iterdir() if file.is_file()))}"
        return sha256(path) if path.is_file() else "no file"
    except OSError:
        return "not readable"
    finally:
        _own_reading.is_on = False


def sha256(path: Path) -> str:
    found = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            found.update(block)
    return found.hexdigest()


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=repr).encode()).hexdigest()


@functools.cache
def _installed() -> tuple[str, ...]:
    """Versions stand for the files of the system, of Python and of ers_bridge."""
    folders = [*_SYSTEM, sysconfig.get_path("stdlib"), Path(__file__).parents[1]]
    folders += [share_folder("msg"), share_folder("omnetpp")]
    return tuple(f"{folder}/" for folder in folders)


@functools.cache
def _add_hook() -> None:
    _installed()
    sys.addaudithook(_on_audit)  # Python cannot remove one


def _on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or not _watched or getattr(_own_reading, "is_on", False):
        return
    # The call must go on, and raise its own error, if it has a descriptor or a bad name.
    with suppress(TypeError, ValueError, OSError):
        name = os.fsdecode("." if arguments[0] is None else arguments[0])
        is_written = event == "open" and bool(arguments[2] & _WRITES)
        if event == "sqlite3.connect":
            name = unquote(urlsplit(name).path) if name.startswith("file:") else name
            if name in ("", ":memory:"):
                return
            is_written = not os.path.exists(name)
        elif event == "open":
            if os.path.isdir(name):  # as for a temporary file that has no name
                return
        elif "importlib" in sys._getframe(1).f_globals.get("__name__", ""):
            return  # an import lists each folder of the path
        thread, watched = threading.get_ident(), dict(_watched)
        for owner, (inputs, before) in watched.items():
            if thread == owner or (thread not in before and thread not in watched):
                inputs._saw(name, is_written)
