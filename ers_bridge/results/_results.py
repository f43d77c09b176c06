"""What a run gives to Python code."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core import BridgeError, Columns
from ..metrics import read_records
from ..report import charts_of, recorded_over_time, render_part, summary_lines


@dataclass(frozen=True, repr=False)
class Results:
    """What `run` returns: its `summary`, and tables that map their files' columns to arrays."""

    summary: Mapping[str, Any]
    folder: Path | None
    _records: str  # metrics.csv, or with a folder its SHA-256
    tables: Mapping[str, Columns]

    def __getattr__(self, name: str) -> Columns:
        if name not in vars(self).get("tables", ()):
            raise AttributeError(f"the results have no {name!r}")
        return self.tables[name]

    @property
    def fingerprint(self) -> str:
        """A hash of what can be observed of the run."""
        return str(self.summary["fingerprint"])

    @cached_property
    def metrics(self) -> Columns:
        """The values that behaviours recorded, as metrics.csv has them."""
        text = self._records
        if self.folder:
            content = (self.folder / "metrics.csv").read_bytes()
            if hashlib.sha256(content).hexdigest() != self._records:
                raise BridgeError("output", f"{self.folder}/metrics.csv is no longer this run's")
            text = content.decode()
        return read_records(text, self.summary.get("tags", {}))

    def __repr__(self) -> str:
        """The summary of a few lines that the command prints."""
        return "\n".join(f"{label:<16}{text}" for label, text in summary_lines(self.summary))

    def _repr_html_(self) -> str:
        """A notebook shows the summary and the charts."""
        recorded = recorded_over_time(self.metrics) if self.summary["metrics"] else {}
        charts, rows = charts_of(self.tables, recorded), summary_lines(self.summary)
        return render_part("notebook.html", head=(), rows=rows, note="", charts=charts)
