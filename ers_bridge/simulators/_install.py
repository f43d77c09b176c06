"""Finds the user's OMNeT++ and Veins, and builds our modules against them into a cache."""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ..core import BridgeError, log, share_folder

_GUIDES = {
    "OMNeT++": "install OMNeT++ 6 (https://omnetpp.org/download/), and put its bin folder on PATH",
    "Veins": "build Veins 5.3 (https://veins.car2x.org/tutorial/), and set VEINS_ROOT to it",
    "CMake": "apt install cmake make",
    "C++ compiler": "apt install g++",
}


@dataclass(frozen=True)
class Install:
    environment: dict[str, str]
    parts: dict[str, Path | None]  # by the names of _GUIDES

    @classmethod
    def find(cls) -> Install:
        """What the environment lacks may be set in ~/.config/ers_bridge/env, a shell script."""
        found = cls._in(dict(os.environ))
        script = Path.home() / ".config/ers_bridge/env"
        if found.remedies() and script.is_file():
            command = ["bash", "-c", 'source "$0" >&2; env -0', str(script)]
            output = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
            pairs = (os.fsdecode(entry).partition("=") for entry in output.split(b"\0") if entry)
            found = cls._in(dict(os.environ) | {name: value for name, _, value in pairs})
        return found

    @classmethod
    def _in(cls, environment: dict[str, str]) -> Install:
        def which(name: str) -> Path | None:
            path = shutil.which(name, path=environment.get("PATH", ""))
            return Path(path) if path else None

        root = environment.get("VEINS_ROOT")
        veins = Path(root).absolute() if root and Path(root, "src/libveins.so").exists() else None
        found = which("opp_run"), veins, which("cmake"), which(environment.get("CXX") or "c++")
        return cls(environment, dict(zip(_GUIDES, found, strict=True)))

    def remedies(self) -> list[str]:
        return [
            f"{name} is missing: {_GUIDES[name]}" for name, path in self.parts.items() if not path
        ]

    def versions(self) -> dict[str, str]:
        found = {}
        if opp_run := self.parts["OMNeT++"]:
            found["OMNeT++"] = _read_version(
                opp_run.resolve().parents[1] / "Version", r"omnetpp-(\S+)"
            )
        if veins := self.parts["Veins"]:
            pattern = r"define VEINS_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)"
            found["Veins"] = _read_version(veins / "src/veins/veins.h", pattern)
        return found

    @property
    def cache(self) -> Path:
        """A folder of its own for each version of our sources and each build of theirs."""
        sources, digest = share_folder("omnetpp"), hashlib.sha256()
        opp_run, veins = self.parts["OMNeT++"], self.parts["Veins"]
        assert opp_run and veins
        for path in (opp_run.resolve(), veins / "src/libveins.so"):
            digest.update(os.fsencode(f"{sources} {path} {path.stat().st_mtime_ns}"))
        for folder in ("client", "cmake", "modules", "veins"):
            for path in [sources / "CMakeLists.txt", *sorted((sources / folder).iterdir())]:
                digest.update(path.read_bytes())
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        return home / "ers_bridge" / f"omnetpp-{digest.hexdigest()[:16]}"

    @property
    def is_built(self) -> bool:
        return (self.cache / "complete").exists()

    def launcher(self) -> Path:
        """Return the script that starts OMNeT++ with our modules. The first call builds them."""
        if remedies := self.remedies():
            raise BridgeError("radio", f"the radio veins cannot run. {'. '.join(remedies)}")
        cache = self.cache
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "build.log").open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if not (cache / "complete").exists():
                log.info("building the OMNeT++ modules in %s; this is done once", cache)
                file.truncate(0)
                jobs = str(min(8, os.cpu_count() or 1))
                for arguments in (
                    ["-S", str(share_folder("omnetpp")), "-B", str(cache)],
                    ["--build", str(cache), "--parallel", jobs, "--target", "ers_bridge_veins"],
                ):
                    command = [str(self.parts["CMake"]), *arguments]
                    if subprocess.call(command, stdout=file, stderr=file, env=self.environment):
                        text = (cache / "build.log").read_text(errors="replace")[-3000:]
                        raise BridgeError("radio", f"our OMNeT++ modules do not build:\n{text}")
                (cache / "complete").touch()
        return cache / "run_omnetpp"


def _read_version(path: Path, pattern: str) -> str:
    found = re.findall(pattern, path.read_text(errors="replace")) if path.is_file() else []
    return ".".join(found) or "unknown"
