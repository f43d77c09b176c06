"""What a sweep gives: its tables, its page and its figures."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core import BridgeError, Columns, csv_text, require_package
from ..report import comparisons_of, render_sweep_page, sweep_lines
from ..results import write_figures
from ..scenario import digest, read_document
from ._folder import INDEX, SweepFolder, index_file, read_index
from ._statistics import tables_of


@dataclass(frozen=True, repr=False)
class SweepResults:
    """What `sweep` returns. Each of `tables` is an attribute too, and maps columns to arrays."""

    folder: Path
    tables: Mapping[str, Columns]
    _index: Mapping[str, Any]

    def __getattr__(self, name: str) -> Columns:
        if name not in vars(self).get("tables", ()):
            raise AttributeError(name)
        return self.tables[name]

    @property
    def failed(self) -> int:
        """How many runs have failed."""
        return int((self.tables["runs"]["status"] != "ok").sum())

    def __repr__(self) -> str:
        """The table of headline figures that the command prints."""
        rows = sweep_lines(self._index, self.tables)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def write_results(folder: SweepFolder, index: Mapping[str, Any]) -> SweepResults:
    tables = tables_of(folder.path, index)
    files = {f"{name}.csv": csv_text(tables[name]).encode(errors="replace") for name in tables}
    done = [folder.path / run["folder"] for run in index["runs"] if run["status"] == "ok"]
    summaries = (json.loads((place / "summary.json").read_bytes()) for place in done)
    warnings = list(dict.fromkeys(text for summary in summaries for text in summary["warnings"]))
    scenario = read_document(done[0] / "scenario.yaml") if done else {}
    files["report.html"] = render_sweep_page(index, tables, scenario, warnings)
    folder.publish(files | index_file(index))
    return SweepResults(folder.path, tables, index)


def plot_results(folder: Path, output: Path, kind: str, width_mm: float) -> list[Path]:
    """Draw the figures of a sweep or of one run, and return their files."""
    require_package("a figure", "scipy")
    if (folder / "summary.json").is_file() and not (folder / INDEX).exists():
        run = {"values": {}, "status": "ok", "cause": "", "folder": "."}
        index = {"keys": {}, "baseline": {}, "runs": [run]}
    elif "runs" not in (index := read_index(folder)):
        raise BridgeError("output", f"the sweep in {folder} has not finished; run it again")
    tables = tables_of(folder, index)
    figures = {
        f"{figure.name}.{kind}": figure.draw(kind, width_mm)
        for figure in comparisons_of(index, tables)
    }
    write_figures(folder, output, figures, digest(list(map(csv_text, tables.values()))))
    return [output / name for name in figures]
