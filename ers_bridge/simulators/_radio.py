"""A radio in a process of its own. It starts at the first turn, and ends with the run."""

from __future__ import annotations

import csv
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Generic, TypeVar

from ..core import log
from ..engine import COMPLETE, Observer, Run, Step
from ..protocol import RemoteRadio
from ..radio import KEEP_NS, OpenRadio, Outcomes, RadioModel, Surroundings, Turn
from ._process import SimulatorProcess
from ._signals import Signals

Keys = TypeVar("Keys", bound=RadioModel)


class SimulatedRadio(Observer, OpenRadio, Generic[Keys]):
    """Its files go into a folder among the results, or else into a temporary one."""

    signals: Signals | None = None  # for a simulator that is on the common channel

    def __init__(self, keys: Keys, around: Surroundings, *, tells_losses: bool) -> None:
        self.keys, self.around = keys, around
        self.timing = keys.timing(around.timestep, KEEP_NS / 1e9, tells_losses=tells_losses)
        self.observers = [self._observe]
        self.step: Step | None = None  # one that the simulator has yet to get
        self._folder = around.results / keys.folder if around.results else None
        self._has_warned = False
        self._connected: tuple[SimulatorProcess, RemoteRadio] | None = None
        self._stack = ExitStack()

    def start(self, folder: Path) -> SimulatorProcess:
        raise NotImplementedError

    def adapt(self, turn: Turn) -> Turn:
        """Return the turn as the simulator takes it, or raise BridgeError if it cannot."""
        return turn

    def warn_once(self, text: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            log.warning("%s", text)

    def on_step(self, step: Step) -> None:
        self.step = step

    def run(self, turn: Turn) -> tuple[int, Outcomes]:
        turn = self.adapt(turn)
        process, remote = self._connected or self._connect()
        step, self.step = self.step, None
        with process.explained():
            return remote.run(step, turn)

    def finish(self, turn: Turn) -> Outcomes:
        turn = self.adapt(turn)
        process, remote = self._connected or self._connect()
        with process.explained():
            return remote.finish(self.step, turn)

    def close(self) -> None:
        with self._stack:
            if self._connected and self._run.ending == COMPLETE:
                process, remote = self._connected
                with process.explained():
                    remote.send_summary(self._run.summary())
                process.wait()
                self._read_cells()

    def _observe(self, run: Run) -> Observer:
        self._run = run
        return self

    def _read_cells(self) -> None:
        names = [*self.around.base_stations, ""]
        if self._folder and len(names) > 1 and (path := self._folder / "cells.csv").exists():
            with path.open(encoding="utf-8", newline="") as file:
                _, *rows = csv.reader(file)
            self.cells = [(int(time), name, names[int(cell)]) for time, name, cell in rows]

    def _connect(self) -> tuple[SimulatorProcess, RemoteRadio]:
        if not self._folder:
            self._folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        self._folder.mkdir(exist_ok=True)
        process = self.start(self._folder)
        self._stack.callback(process.kill)
        with process.explained():
            signals = self.signals.of if self.signals else None
            remote = RemoteRadio(
                process.accept(), self.around.timestep, self.timing, process.token, signals
            )
        self._connected = process, remote
        return self._connected
