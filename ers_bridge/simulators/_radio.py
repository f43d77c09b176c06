"""A radio in a process of its own. It starts at the first turn, and ends with the run."""

from __future__ import annotations

import csv
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..channel import Buildings, path_loss
from ..core import BridgeError, Floats, Settings, log
from ..engine import COMPLETE, Observer, Run, Step
from ..protocol import RemoteRadio
from ..radio import KEEP_NS, Outcomes, RadioSettings, SendDefaults, Turn
from ._inet_files import inet_lines
from ._ini import Place, highest_power_dbm, ini_text
from ._install import FRAMEWORKS, Install
from ._process import SimulatorProcess
from ._simu5g_files import MOST_UES, simu5g_lines
from ._veins_files import veins_files
from ._veins_obstacles import VeinsObstacles

# Where the vehicles will go is not known in a live run. The playground reaches this far from them.
_LIVE_REACH_M = np.array([20_000, 20_000, 1000])


class Surroundings(NamedTuple):
    buildings: Buildings
    bounds: Callable[[], Floats | None]  # the extremes of the vehicles' x, y and z, if known
    base_stations: Mapping[str, Place]  # by id


class SimulatedRadio(Observer):
    """Its files go into a folder inside `results`, or with None into a temporary one."""

    def __init__(
        self,
        settings: RadioSettings,
        run_settings: Settings,
        surroundings: Surroundings,
        results: Path | None,
    ) -> None:
        self.timing = settings.timing(run_settings.timestep, KEEP_NS / 1e9, tells_losses=False)
        self._install = Install.find(settings.model) if settings.model in FRAMEWORKS else None
        self.versions = self._install.versions() if self._install else {}
        if self._install:
            self._install.launcher()
        elif not shutil.which(program := settings.command[0]):
            raise BridgeError("radio", f"radio.command: there is no program {program}")
        self._settings, self._run_settings, self._around = settings, run_settings, surroundings
        self._folder = results and results / ("omnetpp" if self._install else "simulator")
        # This refuses heights that do not fit, before the results' folder is made.
        path_loss(settings, settings.frequency_ghz)
        self._obstacles = VeinsObstacles(settings, surroundings.buildings)
        self._defaults = SendDefaults(settings)
        self._highest_dbm = highest_power_dbm(settings)
        self._has_warned = False
        self._ues = 0
        self._step: Step | None = None
        self._process: SimulatorProcess | None = None
        self._remote: RemoteRadio | None = None
        self._stack = ExitStack()
        self._served: Run | None = None
        # After the run: when which vehicle came to which base station, or with "" to none.
        self.cells: list[tuple[int, str, str]] = []

    def serve(self, run: Run) -> SimulatedRadio:
        self._served = run
        return self

    def on_step(self, step: Step) -> None:
        self._step = step

    def run(self, turn: Turn) -> tuple[int, Outcomes]:
        self._obstacles.check(turn)
        process, remote = self._started()
        step, self._step = self._step, None
        with process.explained():
            return remote.run(step, self._filled(turn))

    def finish(self, turn: Turn) -> Outcomes:
        self._obstacles.check(turn)
        process, remote = self._started()
        with process.explained():
            return remote.finish(self._step, self._filled(turn))

    def close(self) -> None:
        with self._stack:
            if self._process and self._remote and self._served and self._served.ending == COMPLETE:
                with self._process.explained():
                    self._remote.send_summary(self._served.summary())
                self._process.wait()
                self._read_cells()

    def _read_cells(self) -> None:
        names = [*self._around.base_stations, ""]
        if self._folder and len(names) > 1 and (path := self._folder / "cells.csv").exists():
            with path.open(encoding="utf-8", newline="") as file:
                _, *rows = csv.reader(file)
            self.cells = [(int(time), name, names[int(cell)]) for time, name, cell in rows]

    def _filled(self, turn: Turn) -> Turn:
        model, sends = self._settings.model, turn.sends
        if model == "simu5g":
            self._ues += sum(kind != "server" for _, _, kind in turn.joined)
            if self._ues > MOST_UES:
                raise BridgeError(
                    "radio",
                    f"Simu5G takes at most {MOST_UES:,} UEs in one run. Lower `equipped` or"
                    " duration_s, or give the source an `area`",
                )
            if (sends["priority"] >= 0).any() or np.isfinite(sends["power_dbm"]).any():
                self._warn_once("the radio simu5g ignores a packet's own priority and power")
        elif model != "external":
            sends = self._defaults.filled(turn)
            if len(sends) and (power := sends["power_dbm"].max()) > self._highest_dbm:
                name = "Veins' maxInterfDist" if model == "veins" else "INET's maxInterferenceRange"
                self._warn_once(
                    f"a packet has {power:g} dBm, but {name} fits the scenario's highest power,"
                    " and may cut its range short; raise it in radio.ini"
                )
        return turn._replace(sends=sends)

    def _warn_once(self, text: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            log.warning("%s", text)

    def _started(self) -> tuple[SimulatorProcess, RemoteRadio]:
        if not (self._process and self._remote):
            folder = self._folder or Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
            folder.mkdir(exist_ok=True)
            self._folder, install = folder, self._install
            process = self._start_omnetpp(install, folder) if install else self._start_own(folder)
            self._process, timestep = process, self._run_settings.timestep
            self._stack.callback(process.kill)
            with process.explained():
                self._remote = RemoteRadio(process.accept(), timestep, self.timing, process.token)
        return self._process, self._remote

    def _start_omnetpp(self, install: Install, folder: Path) -> SimulatorProcess:
        settings, files = self._settings, dict[str, str]()
        if settings.model == "veins":
            lines, files = veins_files(settings, self._area(), self._obstacles)
        else:
            lines_of = inet_lines if settings.model == "inet" else simu5g_lines
            lines = lines_of(settings, list(self._around.base_stations.values()))
        files["omnetpp.ini"] = ini_text(settings, self.timing, self._run_settings.seed, lines)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        command = [str(install.launcher()), "-u", "Cmdenv", "-c", "Scenario"]
        command += [word for path in settings.ned_path for word in ("-n", path)]
        command += [word for path in settings.libraries for word in ("-l", path)]
        command.append("--**.manager.bridgePort={port}")
        return SimulatorProcess("OMNeT++", command, folder / "omnetpp.log", install.environment)

    def _start_own(self, folder: Path) -> SimulatorProcess:
        environment = os.environ | {
            "ERS_BRIDGE_SEED": str(self._run_settings.seed),
            "ERS_BRIDGE_STACK_DELAY_NS": str(self.timing.stack_delay_ns),
            "ERS_BRIDGE_EDGE_SPREAD_NS": str(self.timing.edge_spread_ns),
        }
        command = self._settings.command
        return SimulatorProcess("the simulator", command, folder / "simulator.log", environment)

    def _area(self) -> Floats:
        if (bounds := self._around.bounds()) is not None:
            return bounds
        places = self._step.snapshot.poses[:, :3] if self._step else np.zeros((0, 3))
        places = places if len(places) else np.zeros((1, 3))
        return np.array([places.min(axis=0) - _LIVE_REACH_M, places.max(axis=0) + _LIVE_REACH_M])
