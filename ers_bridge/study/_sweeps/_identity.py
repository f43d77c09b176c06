"""What a run's results depend on. If any of it changes, the run is done again."""

from __future__ import annotations

import functools
import hashlib
import importlib.util
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core import PACKAGE_VERSION, share_folder
from ...simulators import FRAMEWORKS, Install
from .._document import ScenarioError
from .._inputs import Inputs, sha256
from .._roles import UserModules
from .._scenario import Scenario

_PACKAGE = Path(__file__).parents[2]


@functools.cache
def release() -> str:
    """The version, and a hash of our Python, which also tells two commits of one version apart."""
    generated = ("msg", "share")
    files = (p for p in _PACKAGE.rglob("*.py") if p.relative_to(_PACKAGE).parts[0] not in generated)
    return f"{PACKAGE_VERSION}+{digest(sorted(map(sha256, filter(Path.is_file, files))))[:12]}"


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=repr).encode()).hexdigest()


def located(scenario: Scenario) -> tuple[Scenario, list[Path]]:
    """Return the scenario as another process can run it, and the files of the modules it names.

    The folder of each module that is not installed joins its `python_path`.
    """
    behaviours = {
        name: {**one, "use": str(one["use"])} for name, one in scenario.behaviours.items()
    }
    names = [one["use"] for one in behaviours.values()]
    names += [one.settings.format for one in scenario.sources if ":" in one.settings.format]
    folders, files = list(scenario.keys.python_path), []
    with UserModules(folders):
        for name in names:
            top = name.partition(":")[0].partition(".")[0]
            if top == "__main__" or "<locals>" in name:
                raise ScenarioError(
                    f"each run of a sweep is a process of its own, so {name} must be in a module"
                )
            spec = importlib.util.find_spec(top) if top not in ("", "ers_bridge") else None
            for place in (spec.submodule_search_locations or [spec.origin or ""]) if spec else ():
                path = Path(place).absolute()
                files += sorted(path.rglob("*.py")) if path.is_dir() else [path]
                if not path.parent.name.endswith("-packages"):
                    folders.append(str(path.parent))
    keys = replace(scenario.keys, python_path=list(dict.fromkeys(folders)))
    return replace(scenario, keys=keys, behaviours=behaviours), files


def identity(scenario: Scenario, modules: list[Path], inputs: Inputs) -> str:
    """Return a hash of all but the seed. What a module imports is in each run's own summary."""
    radio, document = scenario.radio, scenario.document()
    paths = [one.keys.path for one in scenario.sources] + [radio.buildings, *radio.libraries]
    paths += _texts(one.get("with", {}) for one in scenario.behaviours.values())
    files = [*modules, *_PACKAGE.glob("_native*"), *(Path(one) for one in paths if one)]
    files += sorted(Path(scenario.its.asn1).rglob("*.asn")) if scenario.its.asn1 else []
    files += [file for folder in radio.ned_path for file in sorted(Path(folder).rglob("*.ned"))]
    simulator = _simulator(radio.model) if radio.model in FRAMEWORKS else None
    files += map(Path, _texts(radio.command))
    hashes = [list(inputs.hashes(path).values()) for path in files]
    del document["seed"], document["python_path"]
    return digest([release(), np.__version__, simulator, hashes, document])


@functools.cache
def _simulator(model: str) -> object:
    files = (one for one in share_folder("omnetpp").rglob("*") if one.suffix in (".cc", ".ned"))
    return Install.find(model).versions(), sorted(map(sha256, files))


def _texts(values: Iterable[Any]) -> Iterator[str]:
    """Yield the values that name a file."""
    for value in values:
        if isinstance(value, (dict, list)):
            yield from _texts(value.values() if isinstance(value, dict) else value)
        elif isinstance(value, str) and os.path.isfile(value):
            yield value
