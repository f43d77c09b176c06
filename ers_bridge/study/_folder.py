"""The folder of one run's results. It never looks complete before it is."""

from __future__ import annotations

import fcntl
import os
import shutil
from contextlib import suppress
from pathlib import Path

from ..core import BridgeError, replacing, writing

SCENARIO_HEAD = b"# Written by ers-bridge run: every setting as it was used.\n"
TABLES = ("delivery", "age", "latency", "busy")

_MARK = "INCOMPLETE"
# The summary is written last and removed first, so a folder that has one is complete.
_NAMES = (
    *("summary.json", "report.html", "metrics.csv", "metrics.csv.part", "recording", "omnetpp"),
    *("events.jsonl", "scenario.yaml", *(f"{name}.csv" for name in TABLES)),
    *("awareness.csv", "denm.csv", "sent.pcap", "heard"),
    *("links.csv", "cells.csv", "simulator"),
)


class ResultsFolder:
    """Inside `with`, the file INCOMPLETE marks the folder, and its lock keeps other runs out."""

    def __init__(self, path: Path, *, force: bool) -> None:
        self.path, self._force = path, force
        with writing("results folder", path):
            self._check()

    def __enter__(self) -> ResultsFolder:
        with writing("results folder", self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            self._check()
            self._mark = (self.path / _MARK).open("a", encoding="utf-8", errors="replace")
            try:
                fcntl.flock(self._mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._mark.close()
                raise BridgeError("output", f"another run is writing to {self.path}") from None
            self._note("This run is still going on, or it was killed.")
            for path in self._taken():
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        with suppress(OSError), self._mark:
            if error is None:
                (self.path / _MARK).unlink()
            else:
                (self.path / "summary.json").unlink(missing_ok=True)
                self._note(f"This run did not finish: {str(error) or 'it was stopped'}")

    def write(self, name: str, content: bytes) -> None:
        with replacing("result", self.path / name) as file:
            file.write(content)

    def _taken(self) -> list[Path]:
        return [self.path / name for name in _NAMES if os.path.lexists(self.path / name)]

    def _check(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise BridgeError("output", f"{self.path} is a file; the results need a folder")
        if not (taken := [path.name for path in self._taken()]):
            return
        scenario = self.path / "scenario.yaml"
        if not (scenario.is_file() and scenario.read_bytes().startswith(SCENARIO_HEAD)):
            raise BridgeError(
                "output", f"{self.path / taken[0]} is no result of a run; choose another folder"
            )
        # What a failed run leaves is of no use, unless it has a recording or an event log.
        failed = (self.path / _MARK).exists() and not {"recording", "events.jsonl"} & set(taken)
        if not (self._force or failed):
            raise BridgeError(
                "output", f"{self.path} holds another run; choose another folder, or give --force"
            )

    def _note(self, text: str) -> None:
        self._mark.truncate(0)
        print(text, file=self._mark, flush=True)
