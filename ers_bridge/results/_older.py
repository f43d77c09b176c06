"""Recognises the results of releases that wrote no manifest, by their names and first bytes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from ._manifest import files_in

_PAGE = rb"<!DOCTYPE html>\n<!-- Written by ers-bridge"
_RUN = {
    "summary.json": rb'\{\s*"format": "ers_bridge.summary"',
    "INCOMPLETE": rb"This run (is still going on|did not finish)",
    "scenario.yaml": rb"# Written by ers-bridge run",
    "report.html": _PAGE,
    "delivery.csv": rb"from_m,to_m,pairs,received,",
    "age.csv": rb"from_m,to_m,gaps,",
    "latency.csv": rb"latency_s,receptions,",
    "busy.csv": rb"time_s,stations,",
    "metrics.csv": rb"time_s,vehicle,name,value",
    "metrics.csv.part": rb"time_s,vehicle,name,value|\Z",
    "awareness.csv": rb"from_m,to_m,pairs,known,",
    "denm.csv": rb"[\w,]*raised_s,",
    "links.csv": rb"time_s,\w+_mbps,",
    "cells.csv": rb"time_s,vehicle,cell\n",
}
# These are the run's only if its scenario.yaml has this line.
_ASKED_FOR = {
    "recording/metadata.yaml": "record: true",
    "recording/recording.mcap": "record: true",
    "events.jsonl": "event_log: true",
    "sent.pcap": "pcap: true",
    "heard/*.pcap": "pcap_heard_by:",
    "simulator/simulator.log": "  model: external",
    **dict.fromkeys(
        ("omnetpp/omnetpp.*", "omnetpp/*.xml", "omnetpp/cells.csv", "omnetpp/results/*"),
        "  model: (veins|inet|simu5g)",
    ),
}
_MEANS = "summary|differences|delivery|losses|age|latency|busy|awareness|denm|metrics"
_SWEEP = {
    "sweep.json": rb'\{\s*"format": "ers_bridge.sweep"',
    "report.html": _PAGE,
    "runs.csv": rb".*status,fingerprint,",
    **{f"{name}.csv": rb".*runs,\w+,ci_low,ci_high" for name in _MEANS.split("|")},
}
_FIGURE = re.compile(
    r"(delivery|difference|losses|age|latency|busy|awareness|denm|[\w.]+_by_[\w.]+)(_\d)?"
    r"\.(pdf|svg|png)"
)


def older_run(folder: Path) -> set[str]:
    """Return an older run's files. A scenario.yaml alone is none: users copy it to projects."""
    found = _marked(folder, _RUN)
    if "scenario.yaml" not in found or found.isdisjoint(("summary.json", "INCOMPLETE")):
        return set()
    scenario = (folder / "scenario.yaml").read_text("utf-8", "replace")
    for pattern, line in _ASKED_FOR.items():
        if re.search(f"(?m)^{line}$", scenario):
            paths = (path for path in folder.glob(pattern) if _is_plain_file(folder, path))
            found.update(str(path.relative_to(folder)) for path in paths)
    return found | _figures(folder)


def older_sweep(folder: Path) -> set[str]:
    found = _marked(folder, _SWEEP)
    return found | _figures(folder) if "sweep.json" in found else set()


def older_figures(figures: Path) -> set[str]:
    if not figures.is_dir() or any(figures.glob(".ers-bridge-figures*")):
        return set()
    paths = (figures / name for name in files_in(figures) if _FIGURE.fullmatch(name))
    return {
        path.name
        for path in paths
        if _is_plain_file(figures, path) and b"matplotlib.org" in path.read_bytes()
    }


def _figures(folder: Path) -> set[str]:
    if (figures := folder / "figures").is_symlink():
        return set()
    return {f"figures/{name}" for name in older_figures(figures)}


def _marked(folder: Path, marks: Mapping[str, bytes]) -> set[str]:
    found = set()
    for name, mark in marks.items():
        if _is_plain_file(folder, folder / name):
            with (folder / name).open("rb") as file:
                if re.match(mark, file.read(4096)):
                    found.add(name)
    return found


def _is_plain_file(folder: Path, path: Path) -> bool:
    return path.is_file() and path.resolve() == folder.resolve() / path.relative_to(folder)
