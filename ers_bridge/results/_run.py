"""One run of a scenario, from its files to its results."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from ..core import BridgeError, collected_warnings, csv_text, dump_yaml
from ..engine import Observer, Run
from ..its import Stations
from ..metrics import Measurements, Records
from ..recording import running
from ..report import render_page, scenario_page
from ..scenario import (
    Given,
    Inputs,
    LiveSources,
    LoadedScenario,
    Scenario,
    ScenarioError,
    ScenarioLint,
    UserModules,
    check_keywords,
    load_scenario,
    sha256,
)
from ._captures import Captures
from ._folder import SCENARIO_HEAD, ResultsFolder
from ._map import Map
from ._named_files import named_files
from ._results import Results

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
            loaded = LoadedScenario(scenario, modules, stage, live, inputs)
        scenario, document = loaded.scenario, loaded.document()
        settings, keys = scenario.settings, scenario.keys
        if live:
            settings = replace(
                settings, record=live.settings.record, event_log=live.settings.event_log
            )
        read = _input_files(loaded, modules, inputs)
        context = loaded.context()
        measurements = Measurements(context, map_metric := Map(context))
        file: TextIO = io.StringIO(newline="")
        if folder:
            names = [f"{name}.csv" for name in measurements.table_names()]
            stack.enter_context(folder.staging([*names, *_further_files(scenario)], read))
            folder.write("scenario.yaml", SCENARIO_HEAD + dump_yaml(document))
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

        replay = loaded.replay(settings)
        records, lint = Records(context, replay.duration_ns, file), ScenarioLint(loaded)
        measurements.metrics.append(records)

        def measure(run: Run) -> Observer:
            if stage and (keys.pcap or keys.pcap_heard_by):
                stations = run.world.part(Stations)
                measurements.metrics.append(Captures(context, stage, keys, stations))
            return measurements

        with inputs.watching(stage), running(replay, "run", measure, lambda _: lint) as started:
            finished, steps = started
            for _ in steps:
                pass
        if not finished.steps:
            raise BridgeError("source", "the run was stopped before its first step")

        summary = {
            "format": "ers_bridge.summary",
            "version": _SUMMARY_VERSION,
            **finished.summary(),
            **measurements.headline(),
            "radio": scenario.radio.model,
            "seed": settings.seed,
            "duration_s": min(finished.radio_ns - 1, finished.end_ns) / 1e9,
            "max_m": scenario.measure.max_m,
            "versions": loaded.versions(),
            "inputs": _input_files(loaded, modules, inputs),
            "input_checks": [finding._asdict() for finding in loaded.sources.findings()],
        }
        lint.warn(summary, map_metric.frames.bounds)
        summary["warnings"], tables = list(warnings), measurements.tables()
        own = measurements.files(tables)
        if not folder:
            assert isinstance(file, io.StringIO)
            return Results(summary, None, file.getvalue(), own)

        file.close()
        metrics = part.rename(folder.stage / "metrics.csv")
        for name, table in own.items():
            folder.write(f"{name}.csv", csv_text(table).encode())
        map_data = map_metric.frames.data(loaded.buildings.outlines, loaded.fleet.fixed)
        page = scenario_page(document, summary, tables, records.over_time(), map_data)
        folder.write("report.html", render_page(page))
        text = json.dumps(summary, indent=2, ensure_ascii=False)
        folder.write("summary.json", f"{text}\n".encode(errors="replace"))
        return Results(summary, folder.path.absolute(), sha256(metrics), own)


def _input_files(loaded: LoadedScenario, modules: UserModules, inputs: Inputs) -> dict[str, str]:
    inputs.name([*modules.files(), *named_files(loaded.scenario, modules.files())])
    return inputs.files()


def _further_files(scenario: Scenario) -> list[str]:
    """Return the files and folders that this run may write, and that not every run does."""
    keys = scenario.keys
    is_written = {
        "recording": keys.record,
        "events.jsonl": keys.event_log,
        "sent.pcap": keys.pcap,
        "heard": keys.pcap_heard_by,
        scenario.radio.folder: scenario.radio.folder,
    }
    return [name for name in is_written if is_written[name]]
