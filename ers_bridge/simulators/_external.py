"""The radio `external`: a user's own simulator."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core import BridgeError, setting
from ..radio import NOMINAL_AIRTIME, OpenRadio, RadioModel, Surroundings
from ._process import SimulatorProcess
from ._radio import SimulatedRadio


@dataclass(frozen=True)
class External(RadioModel):
    name = "own simulator"
    folder = "simulator"
    airtime = NOMINAL_AIRTIME

    command: Sequence[str] = setting(
        [], "Your simulator's program and its arguments.", is_path=True
    )
    tells_losses: bool = setting(False, "Your simulator sends the table `losses`.")

    @classmethod
    def located(cls, keys: Mapping[str, Any], folder: Path) -> dict[str, Any]:
        """Only the program is a path, and without a slash it is looked for on PATH."""
        program, *arguments = keys.get("command") or [""]
        if "/" in program:
            program = os.path.abspath(folder / Path(program).expanduser())
        return {**keys, "command": [program, *arguments]}

    @property
    def title(self) -> str:
        return f"The simulator {Path(self.command[0]).name}"

    def check(self, timestep: float) -> None:
        if not self.command:
            reason = f"the radio {self.model} needs a program to start"
            raise BridgeError("scenario", f"radio.command is missing: {reason}")

    def files(self) -> Iterable[Path]:
        words = [word.rpartition("=")[2] for word in self.command]
        words.append(shutil.which(self.command[0]) or "")
        return (Path(word).absolute() for word in words if os.path.isfile(word))

    def open(self, around: Surroundings) -> OpenRadio:
        if not shutil.which(self.command[0]):
            raise BridgeError("radio", f"radio.command: there is no program {self.command[0]}")
        return _ExternalRun(self, around)


class _ExternalRun(SimulatedRadio[External]):
    def __init__(self, keys: External, around: Surroundings) -> None:
        super().__init__(keys, around, tells_losses=keys.tells_losses)

    def start(self, folder: Path) -> SimulatorProcess:
        environment = os.environ | {
            "ERS_BRIDGE_SEED": str(self.around.seed),
            "ERS_BRIDGE_STACK_DELAY_NS": str(self.timing.stack_delay_ns),
            "ERS_BRIDGE_EDGE_SPREAD_NS": str(self.timing.edge_spread_ns),
        }
        log = folder / "simulator.log"
        return SimulatorProcess("the simulator", self.keys.command, log, environment)
