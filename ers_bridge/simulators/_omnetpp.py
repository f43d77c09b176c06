"""What the radios in OMNeT++ share. No id or type goes into omnetpp.ini."""

from __future__ import annotations

import functools
import hashlib
import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, TypeVar

from ..channel import path_loss
from ..core import setting, share_folder
from ..radio import Place, RadioModel, SendDefaults, Surroundings, Turn, WifiRadio
from ._install import Install
from ._process import SimulatorProcess
from ._radio import SimulatedRadio

Lines = dict[str, object]

_LONGEST_RANGE_M = 100_000
_QUOTED = re.compile(r"""(?=["']([^"'\n]+)["'])""")


@dataclass(frozen=True)
class OmnetRadio(RadioModel):
    folder = "omnetpp"
    framework: ClassVar[str]  # as Install names it

    ini: Sequence[str] = setting([], "Further lines of omnetpp.ini. They win over ours.")
    network: str = setting("", "The NED network; if none, ours.")
    ned_path: Sequence[str] = setting([], "Folders with NED files of your own.", is_path=True)
    libraries: Sequence[str] = setting([], "Libraries with modules of your own.", is_path=True)

    def files(self) -> Iterator[Path]:
        words = [*self.libraries, *_QUOTED.findall("\n".join(self.ini))]
        words += [line.removeprefix("include").strip() for line in self.ini]
        yield from (Path(word).absolute() for word in words if os.path.isfile(word))
        for folder in self.ned_path:
            yield from Path(folder).rglob("*.ned")

    def code_version(self) -> object:
        return _code_version(self.framework)

    @classmethod
    def installation(cls) -> tuple[str, dict[str, str]]:
        install = Install.find(cls.framework)
        versions = install.versions()
        parts = {
            name: f"{versions.get(name, 'found')} at {path}" if path else "not found"
            for name, path in install.parts.items()
        }
        if remedies := install.remedies():
            return "; ".join(remedies), parts
        if install.is_built:
            return "ready", parts
        return "ready; its first run builds our modules, with nlohmann-json3-dev", parts


@dataclass(frozen=True)
class OmnetWifiRadio(OmnetRadio, WifiRadio):
    """IEEE 802.11 on the common channel."""

    reach_parameter: ClassVar[str]  # the framework's name for reach_m

    @property
    def highest_power_dbm(self) -> float:
        return max([self.power_dbm, *self.power_by_type.values(), *self.power_by_id.values()])

    @property
    def reach_m(self) -> float:
        """The distance beyond which no signal matters."""
        reach = path_loss(self, self.frequency_ghz).range_m(self.highest_power_dbm - self.floor_dbm)
        return max(1.0, min(reach, _LONGEST_RANGE_M))

    def channel_lines(self, module: str) -> Lines:
        """Give a module the parameters of omnetpp/modules/Channel.h."""
        loss = path_loss(self, self.frequency_ghz)
        values = {
            "breakpoint": loss.breakpoint_m,
            "nearest": loss.nearest_m,
            "shadowing": self.shadowing_db,
            "nakagami": self.nakagami_m or 0,
        }
        for name in ("near", "far", "least"):
            values[f"{name}Intercept"], values[f"{name}Slope"] = getattr(loss, name)
        return {f"{module}.{name}": value for name, value in values.items()}


Keys = TypeVar("Keys", bound=OmnetRadio)
WifiKeys = TypeVar("WifiKeys", bound=OmnetWifiRadio)


class OmnetRun(SimulatedRadio[Keys]):
    def __init__(self, keys: Keys, around: Surroundings) -> None:
        super().__init__(keys, around)
        self._install = Install.find(keys.framework)
        self._launcher = self._install.launcher()
        self.versions = self._install.versions()

    def configure(self, folder: Path) -> Lines:
        """Return the framework's lines of omnetpp.ini, and write the files that they name."""
        raise NotImplementedError

    def start(self, folder: Path) -> SimulatorProcess:
        (folder / "omnetpp.ini").write_text(self._ini(self.configure(folder)), encoding="utf-8")
        command = [str(self._launcher), "-u", "Cmdenv", "-c", "Scenario"]
        command += [word for path in self.keys.ned_path for word in ("-n", path)]
        command += [word for path in self.keys.libraries for word in ("-l", path)]
        command.append("--**.manager.bridgePort={port}")
        environment = self._install.environment
        return SimulatorProcess("OMNeT++", command, folder / "omnetpp.log", environment)

    def _ini(self, framework: Lines) -> str:
        keys = self.keys
        lines: Lines = {
            "seed-set": self.around.seed % 2**31,
            "simtime-resolution": "ps",
            "cmdenv-express-mode": "true",
            "cmdenv-status-frequency": "60s",
            "output-scalar-file": "omnetpp.sca",
            "output-vector-file": "omnetpp.vec",
            "**.vector-recording": "false",
            "**.param-recording": "false",
            "*.manager.useZ": "true",
            "*.manager.packets": "true",
            "*.manager.exact": "true",
            "*.manager.stackDelay": f"{self.timing.stack_delay_ns}ns",
            "*.manager.edgeSpread": f"{self.timing.edge_spread_ns}ns",
            "*.manager.connectRetries": 0,
            "*.manager.responseTimeout": "1d",
            **framework,
            "network": keys.network or framework["network"],
        }
        ours = (f"{key} = {value}" for key, value in lines.items())
        own = "# The lines of radio.ini. They win over those above.\n[Config Scenario]"
        return "\n".join(["[General]", *ours, "", own, *keys.ini, ""])


class OmnetWifiRun(OmnetRun[WifiKeys]):
    def __init__(self, keys: WifiKeys, around: Surroundings) -> None:
        # This refuses heights that do not fit, before the results' folder is made.
        path_loss(keys, keys.frequency_ghz)
        super().__init__(keys, around)
        self._defaults = SendDefaults(keys, keys.priority)

    def adapt(self, turn: Turn) -> Turn:
        sends = self._defaults.filled(turn)
        if len(sends) and (power := sends["power_dbm"].max()) > self.keys.highest_power_dbm:
            self.warn_once(
                f"a packet has {power:g} dBm, but {self.keys.reach_parameter} fits the scenario's"
                " highest power, and may cut its range short; raise it in radio.ini"
            )
        return turn._replace(sends=sends)


def busy_dbm(sensing_dbm: float, noise_dbm: float) -> float:
    """Veins and INET add the noise to the signals before they compare them with this threshold."""
    return 10 * math.log10(10 ** (sensing_dbm / 10) + 10 ** (noise_dbm / 10))


def place_lines(vector: str, places: Iterable[Place]) -> Lines:
    """Place the INET hosts of a module vector. OMNeT++'s y points down."""
    return {
        f"*.{vector}[{index}].mobility.initial{axis}": f"{value!r}m"
        for index, (x, y, z) in enumerate(places)
        for axis, value in zip("XYZ", (x, -y, z), strict=True)
    }


@functools.cache
def _code_version(framework: str) -> object:
    files = share_folder("omnetpp").rglob("*")
    code = (path.read_bytes() for path in files if path.suffix in (".cc", ".h", ".ned"))
    hashes = sorted(hashlib.sha256(text).hexdigest() for text in code)
    return Install.find(framework).versions(), hashes
