"""What a sweep gives: its tables, its page and its figures."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core import BridgeError, Columns, csv_text, require_package, writing
from ..report import COLUMN_MM, Plot, SweepReport
from ..results import Manifest, read_json, write_figures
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

    def plot(
        self,
        output: str | os.PathLike[str] | None = None,
        *,
        figures: Sequence[str] = (),
        lines: Mapping[str, Any] | None = None,
        labels: Mapping[Any, str] | None = None,
        xlim: tuple[float, float] | None = None,
        ylim: tuple[float, float] | None = None,
        format: str = "pdf",
        width_mm: float = COLUMN_MM,
    ) -> list[Path]:
        """Do what `ers-bridge plot` does, and return the files. They go to `output`, or figures/.

        `figures` has names or patterns, such as "delivery" or "range_*". `lines` maps swept keys
        to the values to draw. `labels` maps a key, a value or a text of the figures to your own
        words. `xlim` and `ylim` are in the units of the axes.
        """
        plot = Plot(format, width_mm, figures, lines or {}, labels or {}, xlim, ylim)
        output = self.folder / "figures" if output is None else Path(output).expanduser()
        return _write_figures(self.folder, self._index, self.tables, output, plot)

    def __repr__(self) -> str:
        """The table of headline figures that the command prints."""
        return SweepReport(self._index, self.tables).text()

    def _repr_html_(self) -> str:
        """A notebook shows that table and the charts."""
        return SweepReport(self._index, self.tables).notebook()


def write_results(folder: SweepFolder, index: Mapping[str, Any]) -> SweepResults:
    tables = tables_of(folder.path, index)
    files = {f"{name}.csv": csv_text(tables[name]).encode(errors="replace") for name in tables}
    report, warnings = SweepReport(index, tables), []
    scenario: Mapping[str, Any] = {}
    for run in index["runs"]:
        place, is_ok = folder.path / run["folder"], run["status"] == "ok"
        warnings.append(read_json(place / "summary.json")["warnings"] if is_ok else [])
        if is_ok:
            scenario = scenario or read_document(place / "scenario.yaml")
            _name_setting(place, report, run)
    files["report.html"] = report.page(scenario, warnings)
    folder.publish(files | index_file(index))
    return SweepResults(folder.path, tables, index)


def _name_setting(place: Path, report: SweepReport, run: Mapping[str, Any]) -> None:
    """Write it into the run's page. An earlier sweep may have had this run under another name."""
    with writing("results in", place):
        page = (place / "report.html").read_bytes()
        if (named := report.with_setting(page, run)) != page:
            manifest = Manifest(place, "run")
            manifest.write({"report.html": named}, manifest.listed.keys() - {"report.html"})


def plot_results(
    folder: Path, output: Path, kind: str, width_mm: float, **choices: Any
) -> list[Path]:
    """Draw the figures of a sweep or of one run, and return their files. `choices` are Plot's."""
    plot = Plot(kind, width_mm, **choices)
    require_package("a figure", "scipy")
    if (folder / "summary.json").is_file() and not (folder / INDEX).exists():
        run = {"values": {}, "status": "ok", "cause": "", "folder": "."}
        index = {"keys": {}, "baseline": {}, "runs": [run]}
    elif "runs" not in (index := read_index(folder)):
        raise BridgeError("output", f"the sweep in {folder} has not finished; run it again")
    return _write_figures(folder, index, tables_of(folder, index), output, plot)


def _write_figures(
    folder: Path, index: Mapping[str, Any], tables: Mapping[str, Columns], output: Path, plot: Plot
) -> list[Path]:
    figures = plot.files(index, tables)
    write_figures(folder, output, figures, digest(list(map(csv_text, tables.values()))))
    return [output / name for name in figures]
