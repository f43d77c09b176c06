"""Proves which files of a folder we wrote, so that no other is ever deleted or replaced."""

from __future__ import annotations

import fcntl
import json
import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from ..core import BridgeError, log, writing
from ..scenario import sha256

EARLIER = "earlier"

_FORMAT, _VERSION = "ers_bridge.manifest", 1


class Manifest:
    """The hidden file that has the SHA-256 of each file of one kind that we wrote into a folder.

    `ours` names the files that are still as we wrote them. `older` names results that a release
    without manifests wrote. Those may have been edited, so they move to earlier/ when replaced.
    """

    def __init__(
        self, folder: Path, kind: str, find_older: Callable[[Path], set[str]] | None = None
    ) -> None:
        self.folder, self.path = folder, folder / f".ers-bridge-{kind}.json"
        content = read_json(self.path)
        if content.get("version", _VERSION) != _VERSION:
            raise BridgeError("output", f"{folder} was written by a later release of ers_bridge")
        self.listed: dict[str, str] = content.get("files", {})
        self.made_from: str = content.get("made_from", "")
        self.ours = {name for name, old in self.listed.items() if self._hash(name) == old}
        self.older = find_older(folder) if find_older and not self.listed else set()

    def check(self, names: Iterable[str]) -> None:
        """Raise if a user's file is in the way of a file or folder with one of these names."""
        replaceable = self.ours | self.older
        for name in names:
            path, found = self.folder / name, []
            for parent in map(str, PurePosixPath(name).parents[:-1]):
                if not _is_folder(self.folder / parent) and os.path.lexists(self.folder / parent):
                    found.append(parent)
            if _is_folder(path):
                inside = [f"{name}/{file}" for file in files_in(path)]
                # A user may add files to a folder that we made. A folder of their own stays so.
                is_shared = not replaceable.isdisjoint(inside)
                found += [file for file in inside if file in self.listed or not is_shared]
            elif os.path.lexists(path):
                found.append(name)
            if taken := [file for file in found if file not in replaceable]:
                why = "has been changed" if taken[0] in self.listed else "is no result of ours"
                raise BridgeError(
                    "output",
                    f"{self.folder / taken[0]} {why}, so it is kept; move it away, or choose"
                    " another folder",
                )

    def replace(self, stage: Path, keep: Collection[str] = ()) -> None:
        """Move the files of `stage` here, in place of all of ours but `keep`.

        At any moment, the manifest lists each of our files that is here. A summary goes first and
        comes last, so a folder that has one is whole.
        """
        new = {name: _hash(stage / name) for name in files_in(stage)}
        self.check(new)
        kept = {name: self.listed[name] for name in keep}
        self._save(stage / self.path.name, kept | new)
        self.remove(keep)
        (stage / self.path.name).replace(self.path)
        for name in sorted(new, key=lambda name: name == "summary.json"):
            _move(stage / name, self.folder / name)
        self.listed = kept | new
        self.ours = set(self.listed)

    def write(self, files: Mapping[str, bytes], keep: Collection[str] = ()) -> None:
        """As replace(), for files that are in memory."""
        with writing("results in", self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".ers-bridge-", dir=self.folder) as stage:
                for name, content in files.items():
                    Path(stage, name).write_bytes(content)
                self.replace(Path(stage), keep)

    def remove(self, keep: Collection[str] = ()) -> None:
        """Delete our files and the manifest, and the folders below that this leaves empty."""
        for name in sorted(self.listed.keys() - self.ours):
            if os.path.lexists(path := self.folder / name):
                log.warning("%s has been changed, so it is kept; it is of earlier results", path)
        aside = free_name(self.folder / EARLIER / "results")
        going = self.ours.difference(keep) | self.older
        for name in sorted(going, key=lambda name: name != "summary.json"):
            if name in self.older:
                _move(self.folder / name, aside / name)
            else:
                (self.folder / name).unlink()
            for parent in PurePosixPath(name).parents[:-1]:
                with suppress(OSError):
                    (self.folder / parent).rmdir()
        if self.older:
            log.info("the results of an earlier release have moved to %s", aside)
        self.path.unlink(missing_ok=True)
        self.listed, self.ours, self.older = {}, set(), set()

    def claim_all(self) -> None:
        """List every file. This is for a folder that only we have written to."""
        names = [name for name in files_in(self.folder) if name != self.path.name]
        self._save(self.path, {name: _hash(self.folder / name) for name in names})

    def _save(self, path: Path, files: Mapping[str, str]) -> None:
        content = {"format": _FORMAT, "version": _VERSION, "made_from": self.made_from}
        path.write_text(json.dumps(content | {"files": files}, indent=1), encoding="ascii")

    def _hash(self, name: str) -> str | None:
        """Return None for a file behind a link or outside the folder: we did not write it."""
        path = self.folder.resolve() / name
        with suppress(OSError):
            if path.parent == path.parent.resolve() and path.is_relative_to(self.folder.resolve()):
                return _hash(path)
        return None


def _hash(path: Path) -> str:
    if path.is_symlink():
        return f"link to {path.readlink()}"
    return sha256(path) if path.is_file() else "no file"


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)


def files_in(folder: Path) -> Iterator[str]:
    """Yield the relative path of each file and link below a folder, in order."""
    for path in sorted(folder.iterdir()):
        if _is_folder(path):
            yield from (f"{path.name}/{name}" for name in files_in(path))
        else:
            yield path.name


def free_name(path: Path) -> Path:
    while os.path.lexists(path):
        path = path.with_name(f"{path.name}_")
    return path


def read_json(path: Path) -> dict[str, Any]:
    """Return a file's JSON object, or an empty dict if it has none."""
    with suppress(OSError, ValueError):
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    return {}


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and keep other runs and sweeps out of it."""
    path = folder / ".ers-bridge-lock"
    with writing("results folder", folder):
        folder.mkdir(parents=True, exist_ok=True)
        file = path.open("a")
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_free = os.path.samestat(os.fstat(file.fileno()), path.stat())
        except (BlockingIOError, FileNotFoundError):
            is_free = False
        if not is_free:
            raise BridgeError("output", f"another run or sweep is writing to {folder}")
        try:
            yield
        finally:
            path.unlink(missing_ok=True)
