"""The files that `plot` writes. They go when the results that they show are replaced."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from ..core import writing
from ..scenario import digest
from ._manifest import Manifest
from ._older import older_figures


def write_figures(results: Path, output: Path, figures: Mapping[str, bytes], state: str) -> None:
    """Write figures, and remove those of other tables. `state` is a hash of the tables shown."""
    with writing("figures in", output):
        manifest = Manifest(output, _kind(results, output))
        if output == results / "figures" and not any(results.glob(".ers-bridge-*.json")):
            manifest.older = older_figures(output)
        keep = manifest.ours - figures.keys() if manifest.made_from == state else set()
        # A folder may have the figures of several results. Those of the same name are replaced.
        for path in output.glob(".ers-bridge-figures-*.json"):
            other = Manifest(output, path.stem.removeprefix(".ers-bridge-"))
            manifest.ours |= other.ours & figures.keys()
        manifest.made_from = state
        manifest.write(figures, keep)


def remove_figures(results: Path) -> None:
    """Remove the figures of these results from their folder, and from two levels below it."""
    for level in ("", "*/", "*/*/"):
        for path in list(results.glob(f"{level}.ers-bridge-figures-*.json")):
            Manifest(path.parent, _kind(results, path.parent)).remove()


def _kind(results: Path, output: Path) -> str:
    return f"figures-{digest(os.path.relpath(results.resolve(), output.resolve()))[:8]}"
