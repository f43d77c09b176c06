"""How a run gets at its files. A sweep reads each once, and shares it with its runs."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from pathlib import Path

from ..bags import bag_at
from ..channel import Buildings
from ..core import Settings
from ..sources.formats import open_source, read_buildings
from ..sources.timeline import Source


class Inputs:
    def __init__(self) -> None:
        self._hashes: dict[Path, dict[str, str]] = {}

    def source(self, path: str, settings: Settings) -> Source:
        return open_source(path, settings)

    def buildings(self, path: str, origin: str) -> Buildings:
        return read_buildings(Path(path), origin)

    def module_folders(self, folders: Sequence[str]) -> Sequence[str]:
        """Return where to import the modules of these folders from."""
        return folders

    def original(self, path: Path) -> Path:
        """Return what a path in module_folders() stands for."""
        return path

    def hashes(self, path: Path) -> dict[str, str]:
        """Return the SHA-256 of a file, or of each file of a bag, as it was when first asked."""
        if path not in self._hashes:
            whole = bag_at(path) or path
            files = sorted(whole.iterdir()) if whole.is_dir() else [whole]
            self._hashes[path] = {
                str(self.original(one)): sha256(one) for one in files if one.is_file()
            }
        return self._hashes[path]


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
