"""A sweep's folder. Only the sweep that holds its lock moves runs into it, and only whole ones."""

from __future__ import annotations

import json
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core import BridgeError, log, writing
from ..results import EARLIER, Manifest, free_name, locked, older_sweep, read_json, remove_figures
from ..scenario import digest
from ._identity import RECEIPT, Receipt, States
from ._plan import Values, describe
from ._statistics import TABLE_NAMES

INDEX, FORMAT, VERSION = "sweep.json", "ers_bridge.sweep", 2

_OUTPUTS = (INDEX, "report.html", *(f"{name}.csv" for name in TABLE_NAMES))


@dataclass
class Run:
    values: Values
    key: str  # a hash of all that the results depend on, except the files that it reads
    expected: Mapping[str, str]  # the files that it is known to read, with their states
    status: str = "missing"  # or ok, or failed
    cause: str = ""
    place: Path | None = None  # where its files are

    @property
    def name(self) -> str:
        words = "_".join(f"{key.rpartition('.')[2]}={value}" for key, value in self.values.items())
        name = re.sub(r"[^\w=.+-]", "-", words, flags=re.ASCII).lstrip(".-+=")
        return f"{name[-100:] or 'run'}_{digest([self.key, words])[:8]}"

    def fail(self, cause: str) -> None:
        self.status, self.cause = "failed", cause
        log.error("the run with %s has failed: %s", describe(self.values), cause)

    def entry(self) -> dict[str, Any]:
        """Return the run as the index lists it."""
        folder = f"runs/{self.place.name if self.place else self.name}"
        known = {"values": self.values, "key": self.key, "status": self.status}
        return known | {"cause": self.cause, "folder": folder}


def read_index(folder: Path) -> dict[str, Any]:
    index = read_json(folder / INDEX)
    if index.get("format") != FORMAT:
        raise BridgeError("output", f"{folder / INDEX} is missing, or is not that of a sweep")
    if index["version"] > VERSION:
        raise BridgeError("output", f"{folder} was written by a later release of ers_bridge")
    return index


def index_file(content: Mapping[str, Any]) -> dict[str, bytes]:
    return {INDEX: json.dumps({"format": FORMAT, "version": VERSION, **content}, indent=1).encode()}


class SweepFolder:
    """The earlier sweep's tables and runs stay as they are until every new run has ended."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.work = path / ".work" / uuid.uuid4().hex  # for what the workers need and make
        self._runs = path / "runs"

    @contextmanager
    def opened(self) -> Iterator[None]:
        with locked(self.path):
            with writing("sweep's folder", self.path):
                manifest = Manifest(self.path, "sweep", older_sweep)
                manifest.check(_OUTPUTS)
                if (self.path / INDEX).exists():
                    read_index(self.path)
                else:
                    manifest.write(index_file({}))
                self._remove_work()
                self.work.mkdir(parents=True)
                self._runs.mkdir(exist_ok=True)
            try:
                yield
            finally:
                self._remove_work()

    def find_finished(self, runs: Sequence[Run], states: States) -> None:
        """Mark each run that has been done, is whole, and has read nothing that has changed."""
        places: dict[str, list[Path]] = {}
        for place in (*_run_folders(self._runs), *_run_folders(self.path / EARLIER)):
            places.setdefault(read_json(place / RECEIPT).get("key", ""), []).append(place)
        for run in runs:
            # Two settings that are the same run each take the folder of their own name first.
            own = sorted(places.get(run.key, ()), key=lambda place: place.name != run.name)
            for place in own:
                if Receipt.read(place).holds(run.expected, states) and _is_whole(place):
                    run.status, run.place = "ok", place
                    places[run.key].remove(place)
                    break

    def take(self, run: Run, attempt: Path, *, has_failed: bool) -> None:
        """Move what a worker has written for a run into runs/."""
        with writing("run", self._runs / run.name), suppress(FileNotFoundError):
            receipt = Receipt()
            if has_failed:
                (attempt / "summary.json").unlink(missing_ok=True)
            else:
                receipt = Receipt.read(attempt).completed(run.key, run.expected)
            receipt.write(attempt)
            Manifest(attempt, "run").claim_all()
            run.place = attempt.rename(free_name(self._runs / run.name))

    def settle(self, runs: Sequence[Run]) -> None:
        """Move these runs into runs/ and all others out, after removing the outdated tables."""
        with writing("sweep's folder", self.path):
            others = set(_run_folders(self._runs)) - {run.place for run in runs}
            moving = [run for run in runs if run.place and run.place != self._runs / run.name]
            if others or moving:
                self.publish(index_file({}))
            for place in sorted(others):
                self._retire(place)
            for run in moving:
                assert run.place
                run.place = run.place.rename(free_name(self._runs / run.name))

    def publish(self, files: Mapping[str, bytes]) -> None:
        """Replace the index, the tables and the page. If they change, their figures go."""
        with writing("sweep's folder", self.path):
            manifest = Manifest(self.path, "sweep", older_sweep)
            before = manifest.listed
            manifest.write(files)
            if manifest.listed != before:
                remove_figures(self.path)

    def _retire(self, place: Path) -> None:
        """Delete what a failed run wrote, and move all else to earlier/."""
        if not (place / "summary.json").exists():
            Manifest(place, "run").remove()
        if any(place.iterdir()):
            (self.path / EARLIER).mkdir(exist_ok=True)
            place.rename(free_name(self.path / EARLIER / place.name))
        else:
            place.rmdir()

    def _remove_work(self) -> None:
        for path in self.work.parent.glob("[0-9a-f]" * len(self.work.name)):
            shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            self.work.parent.rmdir()


def _run_folders(parent: Path) -> list[Path]:
    """Return the folders that a sweep made. An older release gave its failed runs no receipt."""
    listed = {run["folder"] for run in read_json(parent.parent / INDEX).get("runs", ())}
    return [
        place
        for place in sorted(parent.glob("*"))
        if place.is_dir() and not place.is_symlink()
        if f"{parent.name}/{place.name}" in listed or _has_receipt(place)
    ]


def _has_receipt(place: Path) -> bool:
    return read_json(place / RECEIPT).keys() in ({"key", "sizes"}, vars(Receipt()).keys())


def _is_whole(place: Path) -> bool:
    manifest = Manifest(place, "run")
    return "summary.json" in manifest.ours and manifest.ours == manifest.listed.keys()
