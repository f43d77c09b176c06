"""One run of a scenario, from its files to its results."""

from __future__ import annotations

import io
import json
import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from ..core import BridgeError, csv_text, log, writing
from ..radio import Traffic
from ..recording import running
from ..report import render_page, scenario_page
from ..simulators import SimulatedRadio
from ..vehicles import ExactRun, Observer, Record, Run, Step
from ._awareness import Awareness
from ._captures import Captures
from ._denm_reach import DenmReach
from ._document import ScenarioError, dump_document
from ._doubts import Doubts
from ._extras import Extra
from ._folder import SCENARIO_HEAD, TABLES, ResultsFolder
from ._inputs import Inputs
from ._links import Links
from ._live import LiveSources
from ._measurements import Measurements
from ._prepared import Prepared
from ._records import Records
from ._results import Results
from ._roles import UserModules
from ._scenario import Given, Scenario, load_scenario

_SUMMARY_VERSION = 1
_MOST_WARNINGS = 50
_READABLE = ("recording", "sent.pcap", "heard")  # the results that can be a source


def run(
    scenario: Given | Sequence[Given],
    output: str | os.PathLike[str] | None = None,
    *,
    changes: Mapping[str, Any] | None = None,
    force: bool = False,
) -> Results:
    """Do what `ers-bridge run` does. With no `output`, nothing is written.

    `scenario` is a scenario's path, its keys as a mapping, or the path of a source or of several.
    `changes` maps dotted keys to values, as --set does. A failure raises BridgeError.
    """
    return run_scenario(load_scenario(scenario, changes), output, force=force)


def run_scenario(
    scenario: Scenario,
    output: str | os.PathLike[str] | None,
    *,
    force: bool = False,
    live: LiveSources | None = None,
    inputs: Inputs | None = None,
) -> Results:
    folder = None if output is None else ResultsFolder(Path(output).expanduser(), force=force)
    with ExitStack() as stack:
        warnings = stack.enter_context(collected_warnings())
        inputs = inputs or Inputs()
        modules = stack.enter_context(UserModules(inputs.module_folders(scenario.keys.python_path)))
        prepared = Prepared(scenario, modules, folder.path if folder else None, live, inputs)
        scenario, document = prepared.scenario, prepared.document()
        hashes, settings = prepared.input_hashes(), scenario.settings
        if live:
            settings = replace(
                settings, record=live.settings.record, event_log=live.settings.event_log
            )
        file: TextIO = io.StringIO(newline="")
        if folder:
            _check_inputs_survive(hashes, folder)
            stack.enter_context(folder).write(
                "scenario.yaml", SCENARIO_HEAD + dump_document(document)
            )
            stack.enter_context(writing("results in", folder.path))
            part = folder.path / "metrics.csv.part"
            file = stack.enter_context(
                part.open("w", encoding="utf-8", errors="replace", newline="")
            )
            settings = replace(
                settings,
                record=str(folder.path / "recording") * scenario.keys.record or settings.record,
                event_log=str(folder.path / "events.jsonl") * scenario.keys.event_log
                or settings.event_log,
            )
        elif (keys := scenario.keys).record or keys.event_log or keys.pcap or keys.pcap_heard_by:
            raise ScenarioError("record, event_log and pcap write files, so the run needs a folder")

        replay = prepared.replay(settings)
        found = Measurements(scenario.measure, prepared.radio.timing)
        records, doubts = Records(file, replay.duration_ns), Doubts(prepared)
        observers = (
            lambda run: _Gathering(found, records),
            lambda run: doubts,
            *_extras(prepared, folder),
        )
        with running(replay, "run", *observers) as (it, steps):
            for _ in steps:
                pass
        if not it.steps:
            raise BridgeError("source", "the run was stopped before its first step")

        assert isinstance(it, ExactRun)
        extras = [one for one in it.observers if isinstance(one, Extra)]
        summary = {
            "format": "ers_bridge.summary",
            "version": _SUMMARY_VERSION,
            **it.summary(),
            **found.headline(),
            **{name: value for one in extras for name, value in one.headline().items()},
            "metrics": records.summary(),
            "radio": scenario.radio.model,
            "seed": settings.seed,
            "duration_s": min(it.radio_ns - 1, it.end_ns) / 1e9,
            "max_m": scenario.measure.max_m,
            "versions": prepared.versions(),
            "inputs": prepared.input_hashes(),  # with the modules that were imported on the way
            "input_checks": [one._asdict() for one in prepared.sources.findings()],
        }
        doubts.warn(summary, found.map.bounds)
        summary["warnings"], tables = list(warnings), found.tables()
        more = {name: table for one in extras for name, table in one.tables().items()}
        own, tables = {name: tables[name] for name in TABLES} | more, tables | more
        if not folder:
            assert isinstance(file, io.StringIO)
            return Results(summary, None, file.getvalue(), own)

        file.close()
        part.rename(folder.path / "metrics.csv")
        for name, table in own.items():
            folder.write(f"{name}.csv", csv_text(table).encode())
        map_data = found.map.data(prepared.buildings.outlines, prepared.fleet.fixed)
        page = scenario_page(document, summary, tables, records.over_time(), map_data)
        folder.write("report.html", render_page(page))
        text = json.dumps(summary, indent=2, ensure_ascii=False)
        folder.write("summary.json", f"{text}\n".encode(errors="replace"))
        return Results(summary, folder.path.absolute(), "", own)


def _extras(prepared: Prepared, folder: ResultsFolder | None) -> Iterator[Callable[[Run], Extra]]:
    scenario = prepared.scenario
    if prepared.speaks_etsi:
        yield from (partial(Awareness, scenario.measure), DenmReach)
    if scenario.base_stations and isinstance(prepared.radio, SimulatedRadio):
        yield partial(Links, scenario, prepared.radio)
    if folder and (scenario.keys.pcap or scenario.keys.pcap_heard_by):
        yield partial(Captures, folder.path, scenario.keys)


class _Gathering(Observer):
    def __init__(self, found: Measurements, records: Records) -> None:
        self._found, self._records = found, records

    def on_step(self, step: Step) -> None:
        self._found.add_step(step.time_ns, step.snapshot, step.given)

    def on_traffic(self, traffic: Traffic) -> None:
        self._found.add_traffic(traffic)

    def on_records(self, records: list[Record]) -> None:
        self._records.add(records)


def _check_inputs_survive(inputs: Iterable[str], folder: ResultsFolder) -> None:
    for name in inputs:
        if any(Path(name).is_relative_to(folder.path.resolve() / one) for one in _READABLE):
            raise BridgeError("output", f"the run would replace its own source {name}")


@contextmanager
def collected_warnings(*, hidden: bool = False) -> Iterator[list[str]]:
    """Yield a list that gets this thread's warnings, which are still shown unless `hidden`."""
    found: list[str] = []
    thread = threading.get_ident()

    def note(record: logging.LogRecord) -> bool:
        ours = record.levelno >= logging.WARNING and record.thread == thread
        if ours and len(found) < _MOST_WARNINGS and record.getMessage() not in found:
            found.append(record.getMessage())
        return not (hidden and ours)

    log.addFilter(note)
    try:
        yield found
    finally:
        log.removeFilter(note)
