"""The radio `veins`: starts OMNeT++ at the first turn, and ends it with the run."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ..core import Floats, Settings, log
from ..protocol import RemoteRadio
from ..radio import KEEP_NS, Outcomes, RadioSettings, Reception, SendDefaults, Turn, path_loss
from ..vehicles import COMPLETE, Observer, Run, Step
from ._install import Install
from ._process import SimulatorProcess
from ._veins_files import highest_power_dbm, veins_files

# Where the vehicles will go is not known in a live run. The playground reaches this far from them.
_LIVE_REACH_M = np.array([20_000, 20_000, 1000])


class VeinsRadio(Observer):
    """Its files go into `folder`, or with None into a temporary one.

    `bounds` returns the least and the greatest x, y and z that vehicles will have, if it can.
    """

    def __init__(
        self,
        settings: RadioSettings,
        run_settings: Settings,
        buildings: Sequence[Floats],
        bounds: Callable[[], Floats | None],
        folder: Path | None,
    ) -> None:
        self.timing = settings.timing(run_settings.timestep, KEEP_NS / 1e9, tells_losses=False)
        self.install = Install.find()
        self._launcher = self.install.launcher()
        self._settings, self._run_settings = settings, run_settings
        self._buildings, self._bounds, self._folder = buildings, bounds, folder
        path_loss(settings)  # refuses heights that do not fit, before the results' folder is made
        self._defaults = SendDefaults(settings)
        self._highest_dbm = highest_power_dbm(settings)
        self._step: Step | None = None
        self._process: SimulatorProcess | None = None
        self._remote: RemoteRadio | None = None
        self._stack = ExitStack()
        self._served: Run | None = None

    def serve(self, run: Run) -> VeinsRadio:
        self._served = run
        return self

    def on_step(self, step: Step) -> None:
        self._step = step

    def run(self, turn: Turn) -> tuple[int, Outcomes]:
        process, remote = self._started()
        step, self._step = self._step, None
        with process.explained():
            return remote.run(step, self._filled(turn))

    def finish(self, turn: Turn) -> Outcomes:
        process, remote = self._started()
        with process.explained():
            return remote.finish(self._step, self._filled(turn))

    def close(self, receptions: Sequence[Reception]) -> None:
        with self._stack:
            if self._process and self._remote and self._served and self._served.ending == COMPLETE:
                with self._process.explained():
                    self._remote.send_summary(self._served.summary())
                self._process.wait()

    def _filled(self, turn: Turn) -> Turn:
        sends = self._defaults.filled(turn)
        if len(sends) and (power := sends["power_dbm"].max()) > self._highest_dbm:
            self._highest_dbm = np.inf
            log.warning(
                "a packet has %g dBm, but Veins' maxInterfDist fits the scenario's highest power,"
                " and may cut its range short; raise it in radio.ini",
                power,
            )
        return turn._replace(sends=sends)

    def _started(self) -> tuple[SimulatorProcess, RemoteRadio]:
        if not (self._process and self._remote):
            settings, timestep = self._settings, self._run_settings.timestep
            folder = self._folder or Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
            folder.mkdir(exist_ok=True)
            files = veins_files(
                settings, self.timing, self._run_settings.seed, self._area(), self._buildings
            )
            for name, text in files.items():
                (folder / name).write_text(text, encoding="utf-8")
            command = [str(self._launcher), "-u", "Cmdenv", "-c", "Scenario"]
            command += [word for path in settings.ned_path for word in ("-n", path)]
            command += [word for path in settings.libraries for word in ("-l", path)]
            self._process = process = SimulatorProcess(command, folder, self.install.environment)
            self._stack.callback(process.kill)
            with process.explained():
                self._remote = RemoteRadio(process.accept(), timestep, self.timing, process.token)
        return self._process, self._remote

    def _area(self) -> Floats:
        if (bounds := self._bounds()) is not None:
            return bounds
        places = self._step.snapshot.poses[:, :3] if self._step else np.zeros((0, 3))
        places = places if len(places) else np.zeros((1, 3))
        return np.array([places.min(axis=0) - _LIVE_REACH_M, places.max(axis=0) + _LIVE_REACH_M])
