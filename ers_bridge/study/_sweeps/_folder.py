"""A sweep's folder. Only the sweep that holds its lock moves runs into it, and only whole ones."""

from __future__ import annotations

import fcntl
import json
import os
import re
import shutil
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core import BridgeError, replacing, writing
from .._inputs import Inputs
from ._identity import digest
from ._plan import Values
from ._statistics import TABLE_NAMES

INDEX, FORMAT, VERSION = "sweep.json", "ers_bridge.sweep", 1

_OUTPUTS = ("report.html", *(f"{name}.csv" for name in TABLE_NAMES))
_RECEIPT = "run.json"


@dataclass
class Run:
    values: Values
    key: str  # it stands for all that the results depend on
    status: str = "missing"  # or ok, or failed
    cause: str = ""

    @property
    def folder(self) -> str:
        words = "_".join(f"{key.rpartition('.')[2]}={value}" for key, value in self.values.items())
        name = re.sub(r"[^\w=.+-]", "-", words, flags=re.ASCII).lstrip(".-+=")
        return f"runs/{name[-100:] or 'run'}_{digest([self.key, words])[:8]}"


def read_index(folder: Path) -> dict[str, Any]:
    try:
        index: dict[str, Any] = json.loads((folder / INDEX).read_bytes())
        is_ours = index["format"] == FORMAT
    except (OSError, ValueError, LookupError, TypeError):
        is_ours = False
    if not is_ours:
        raise BridgeError("output", f"{folder / INDEX} is missing, or is not that of a sweep")
    if index["version"] > VERSION:
        raise BridgeError("output", f"{folder} was written by a later release of ers_bridge")
    return index


class SweepFolder:
    """`work` is for what the workers need and make, and lasts as long as the `with`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.work = path / ".work" / uuid.uuid4().hex

    def __enter__(self) -> SweepFolder:
        path = self.path
        with writing("sweep's folder", path):
            ours = (*_OUTPUTS, "runs", "earlier", ".work", "summary.json")
            self._is_new = not (path / INDEX).exists()
            if not self._is_new:
                read_index(path)
            elif taken := [name for name in ours if os.path.lexists(path / name)]:
                raise BridgeError(
                    "output", f"{path / taken[0]} is no result of a sweep; choose another folder"
                )
            path.mkdir(parents=True, exist_ok=True)
            self._lock = (path / ".lock").open("a")
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._lock.close()
                raise BridgeError("output", f"another sweep is writing to {path}") from None
            if self._is_new:
                self.write_index({})
            shutil.rmtree(self.work.parent, ignore_errors=True)
            self.work.mkdir(parents=True)
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            shutil.rmtree(self.work.parent, ignore_errors=True)

    def finished(self, runs: Sequence[Run], inputs: Inputs) -> dict[str, Path]:
        """Map the folders of the runs that have been done to where their results are now."""
        places: dict[str, list[Path]] = {}
        for receipt in sorted(self.path.glob(f"*/*/{_RECEIPT}"), reverse=True):
            if receipt.parents[1].name in ("runs", "earlier") and (key := _key(receipt, inputs)):
                places.setdefault(key, []).append(receipt.parent)
        found = {}
        for run in runs:
            if (own := self.path / run.folder) in places.get(run.key, ()):
                places[run.key].remove(own)
                found[run.folder] = own
        for run in runs:
            if run.folder not in found and places.get(run.key):
                found[run.folder] = places[run.key].pop()
        return found

    def begin(self, finished: Mapping[str, Path]) -> None:
        """Remove the tables, and leave under runs/ only the finished runs of this sweep."""
        with writing("sweep's folder", self.path):
            for name in _OUTPUTS:
                (self.path / name).unlink(missing_ok=True)
            self.write_index({})
            (self.path / "runs").mkdir(exist_ok=True)
            for path in set((self.path / "runs").iterdir()) - set(finished.values()):
                if (path / "log.txt").exists() and not (path / "summary.json").exists():
                    shutil.rmtree(path)  # it has failed
                elif path.is_dir():
                    name = path.name
                    while (self.path / "earlier" / name).exists():
                        name += "_"
                    (self.path / "earlier").mkdir(exist_ok=True)
                    path.rename(self.path / "earlier" / name)
            for name, path in finished.items():
                path.rename(self.path / name)

    def take(self, run: Run, attempt: Path) -> None:
        """Move what a worker has written for a run into its place."""
        with writing("run", self.path / run.folder):
            if run.status == "ok":
                sizes = {one.name: one.stat().st_size for one in attempt.glob("*.*")}
                (attempt / _RECEIPT).write_text(json.dumps({"key": run.key, "sizes": sizes}))
            else:
                (attempt / "summary.json").unlink(missing_ok=True)
            with suppress(FileNotFoundError):
                attempt.rename(self.path / run.folder)

    def write(self, name: str, content: bytes) -> None:
        with replacing("result", self.path / name) as file:
            file.write(content)

    def write_index(self, content: Mapping[str, Any]) -> None:
        index = {"format": FORMAT, "version": VERSION, **content}
        self.write(INDEX, json.dumps(index, indent=1).encode())


def _key(receipt: Path, inputs: Inputs) -> str | None:
    """Return a run's key, if its files are whole and all that it read is unchanged."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        found, folder = json.loads(receipt.read_bytes()), receipt.parent
        read = json.loads((folder / "summary.json").read_bytes())["inputs"]
        is_whole = all((folder / n).stat().st_size == size for n, size in found["sizes"].items())
        modules = {name: old for name, old in read.items() if name.endswith((".py", ".so"))}
        if is_whole and all(inputs.hashes(Path(n)) == {n: old} for n, old in modules.items()):
            return str(found["key"])
    return None
