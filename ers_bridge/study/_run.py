"""One run of a scenario, from its files to its results."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from ..core import BridgeError, csv_text
from ..radio import Traffic
from ..recording import running
from ..report import render_page, scenario_page
from ..simulators import FRAMEWORKS, SimulatedRadio
from ..vehicles import ExactRun, Observer, Record, Run, Step
from ._awareness import Awareness
from ._captures import Captures
from ._denm_reach import DenmReach
from ._document import ScenarioError, dump_document
from ._doubts import Doubts
from ._extras import Extra
from ._folder import SCENARIO_HEAD, TABLES, ResultsFolder
from ._inputs import Inputs, sha256
from ._links import Links
from ._live import LiveSources
from ._measurements import Measurements
from ._named_files import named_files
from ._prepared import Prepared
from ._records import Records
from ._results import Results
from ._roles import UserModules
from ._scenario import Given, Scenario, load_scenario
from ._trial import check_keywords
from ._warnings import collected_warnings

_SUMMARY_VERSION = 1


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
        stage = folder.stage if folder else None
        with inputs.watching():
            check_keywords(scenario, modules)
            prepared = Prepared(scenario, modules, stage, live, inputs)
        scenario, document = prepared.scenario, prepared.document()
        settings, keys = scenario.settings, scenario.keys
        if live:
            settings = replace(
                settings, record=live.settings.record, event_log=live.settings.event_log
            )
        read = _input_files(prepared, modules, inputs)
        file: TextIO = io.StringIO(newline="")
        if folder:
            stack.enter_context(folder.staging(_further_files(prepared), read))
            folder.write("scenario.yaml", SCENARIO_HEAD + dump_document(document))
            part = folder.stage / "metrics.csv.part"
            file = stack.enter_context(
                part.open("w", encoding="utf-8", errors="replace", newline="")
            )
            if keys.record:
                settings = replace(settings, record=str(folder.stage / "recording"))
            if keys.event_log:
                settings = replace(settings, event_log=str(folder.stage / "events.jsonl"))
        elif keys.record or keys.event_log or keys.pcap or keys.pcap_heard_by:
            raise ScenarioError("record, event_log and pcap write files, so the run needs a folder")

        replay = prepared.replay(settings)
        found = Measurements(scenario.measure, prepared.radio.timing)
        records, doubts = Records(file, replay.duration_ns), Doubts(prepared)
        observers = (
            lambda run: _Gathering(found, records),
            lambda run: doubts,
            *_extras(prepared, folder),
        )
        with inputs.watching(stage), running(replay, "run", *observers) as (it, steps):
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
            "inputs": _input_files(prepared, modules, inputs),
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
        metrics = part.rename(folder.stage / "metrics.csv")
        for name, table in own.items():
            folder.write(f"{name}.csv", csv_text(table).encode())
        map_data = found.map.data(prepared.buildings.outlines, prepared.fleet.fixed)
        page = scenario_page(document, summary, tables, records.over_time(), map_data)
        folder.write("report.html", render_page(page))
        text = json.dumps(summary, indent=2, ensure_ascii=False)
        folder.write("summary.json", f"{text}\n".encode(errors="replace"))
        return Results(summary, folder.path.absolute(), sha256(metrics), own)


def _input_files(prepared: Prepared, modules: UserModules, inputs: Inputs) -> dict[str, str]:
    inputs.name([*modules.files(), *named_files(prepared.scenario, modules.files())])
    return inputs.files()


def _further_files(prepared: Prepared) -> list[str]:
    """Return the files and folders that this run may write, and that not every run does."""
    scenario, keys = prepared.scenario, prepared.scenario.keys
    is_written = {
        "recording": keys.record,
        "events.jsonl": keys.event_log,
        "sent.pcap": keys.pcap,
        "heard": keys.pcap_heard_by,
        "omnetpp": scenario.radio.model in FRAMEWORKS,
        "simulator": scenario.radio.model == "external",
        **dict.fromkeys(("awareness.csv", "denm.csv"), prepared.speaks_etsi),
        **dict.fromkeys(("links.csv", "cells.csv"), scenario.base_stations),
    }
    return [name for name in is_written if is_written[name]]


def _extras(prepared: Prepared, folder: ResultsFolder | None) -> Iterator[Callable[[Run], Extra]]:
    scenario = prepared.scenario
    if prepared.speaks_etsi:
        yield from (partial(Awareness, scenario.measure), DenmReach)
    if scenario.base_stations and isinstance(prepared.radio, SimulatedRadio):
        yield partial(Links, scenario, prepared.radio)
    if folder and (scenario.keys.pcap or scenario.keys.pcap_heard_by):
        yield partial(Captures, folder.stage, scenario.keys)


class _Gathering(Observer):
    def __init__(self, found: Measurements, records: Records) -> None:
        self._found, self._records = found, records

    def on_step(self, step: Step) -> None:
        self._found.add_step(step.time_ns, step.snapshot, step.given)

    def on_traffic(self, traffic: Traffic) -> None:
        self._found.add_traffic(traffic)

    def on_records(self, records: list[Record]) -> None:
        self._records.add(records)
