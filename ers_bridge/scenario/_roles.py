"""Loads a scenario's behaviours, from modules that need no install."""

from __future__ import annotations

import importlib.util
import inspect
import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from ..core import JSON_TYPES, map_texts, nearest, problems
from ..engine import Role
from ..its import CongestionControl
from ..vehicles import Behaviour, load_behaviour
from ._document import ClassName, ScenarioError
from ._scenario import Scenario

_CONTROL = "its.dcc"


class UserModules:
    """Makes folders importable for one run, and forgets what it imported from them.

    So a second run sees an edited file, and no state of a module passes from run to run.
    """

    def __init__(self, folders: Sequence[str]) -> None:
        self.folders = list(folders)
        self._named: set[str] = set()

    def __enter__(self) -> UserModules:
        self._before = set(sys.modules)
        sys.path += self.folders
        importlib.invalidate_caches()
        return self

    def __exit__(self, *exception: object) -> None:
        for name in self._loaded().keys() - self._before:
            del sys.modules[name]
        for folder in self.folders:
            del sys.path[len(sys.path) - 1 - sys.path[::-1].index(folder)]

    def files(self) -> list[Path]:
        """Return the source files of the modules that the run has used from the folders."""
        return sorted({path for path in self._loaded().values() if path.is_file()})

    def load(self, use: str) -> type[Behaviour]:
        top = use.partition(":")[0].partition(".")[0]
        self._named.add(top)
        if isinstance(use, ClassName):
            if not issubclass(use.kind, Behaviour):
                raise ScenarioError(f"{use} is no subclass of ers_bridge.vehicles.Behaviour")
            return use.kind
        if top and top != "ers_bridge" and (beside := PathFinder.find_spec(top, self.folders)):
            found = getattr(sys.modules.get(top), "__spec__", None) or importlib.util.find_spec(top)
            origin = getattr(found, "origin", None) or ""
            if beside.origin and Path(beside.origin).resolve() != Path(origin).resolve():
                raise ScenarioError(
                    f"{beside.origin} has the name of a module from {origin}; rename it"
                )
        # Python tells old bytecode by the second, so with it a quick edit could be missed.
        before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            return load_behaviour(use)
        finally:
            sys.dont_write_bytecode = before

    def _loaded(self) -> dict[str, Path]:
        found = {}
        for name, module in list(sys.modules.items()):
            top = name.partition(".")[0]
            if top != "ers_bridge" and (name not in self._before or top in self._named):
                own = getattr(module, "__dict__", {})
                path = Path(own.get("__file__") or next(iter(own.get("__path__", ())), ""))
                if any(_is_module_of(Path(folder), top, path) for folder in self.folders):
                    found[name] = path
        return found


def _is_module_of(folder: Path, top: str, path: Path) -> bool:
    """A venv may lie in the folder too, so it is not enough that the path is below it."""
    return path == folder / f"{top}.py" or path.is_relative_to(folder / top)


def with_control(scenario: Scenario) -> Scenario:
    """A user's congestion control runs as one more behaviour, and is loaded and recorded as one."""
    its = scenario.its
    if not its.has_own_dcc or _CONTROL in scenario.behaviours:
        return scenario
    behaviours = {**scenario.behaviours, _CONTROL: {"use": its.dcc, "with": its.dcc_with}}
    return replace(scenario, behaviours=behaviours, its=replace(its, dcc=str(its.dcc)))


def without_control(scenario: Scenario) -> Scenario:
    """Undo with_control(), and keep the keywords as they were used."""
    behaviours = dict(scenario.behaviours)
    keywords = behaviours.pop(_CONTROL, {}).get("with", {})
    return replace(scenario, behaviours=behaviours, its=replace(scenario.its, dcc_with=keywords))


def load_role(name: str, entry: Mapping[str, Any], modules: UserModules) -> Role:
    """The role's arguments include the constructor's defaults, where those are plain values."""
    kind, given = modules.load(entry["use"]), dict(entry.get("with", {}))
    parameters = {}
    if kind.__init__ is not Behaviour.__init__:
        parameters = dict(list(inspect.signature(kind.__init__).parameters.items())[1:])
    keywords = {
        key: parameter.default
        for key, parameter in parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
    where = f"behaviours.{name}.with."
    if name == _CONTROL:
        where = "its.dcc_with."
        if not issubclass(kind, CongestionControl):
            raise ScenarioError(
                f"its.dcc: {entry['use']} is no subclass of ers_bridge.its.CongestionControl"
            )
    elif issubclass(kind, CongestionControl):
        raise ScenarioError(f"behaviours.{name} is a congestion control; give it as its.dcc")
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for key in given:
            if key not in keywords:
                takes = f"; it takes {', '.join(keywords) or 'none'}"
                hint = nearest(key, keywords, where) or takes
                raise ScenarioError(f"{where}{key} is no keyword of {kind.__name__}{hint}")
    if shipped := shipped_constructor(kind):
        given = _checked(name, given, get_type_hints(shipped.__init__))
    elif modules.folders:  # the first is the scenario's own
        given = with_absolute_paths(given, Path(modules.folders[0]))
    for key, default in keywords.items():
        if default is inspect.Parameter.empty and key not in given:
            raise ScenarioError(f"{where}{key} is missing, and {kind.__name__} needs it")
        if type(default) in (bool, int, float, str):
            given.setdefault(key, default)
    return Role(kind, given, entry.get("types", ()), entry.get("ids", ()))


def shipped_constructor(kind: type[Behaviour]) -> type[Behaviour] | None:
    """Return the shipped behaviour whose constructor this class has, or inherits."""
    owner = next(base for base in kind.__mro__ if "__init__" in vars(base))
    return owner if owner.__module__.startswith("ers_bridge.") else None


def _checked(name: str, given: Mapping[str, Any], hints: Mapping[str, Any]) -> dict[str, Any]:
    """Check keywords against their annotations. 3.0 counts as an integer, and a text as a list."""
    found = dict(given)
    for key, value in given.items():
        hint = hints.get(key)
        if type(None) in get_args(hint):
            if value is None:
                continue
            hint = get_args(hint)[0]
        if hint is int and isinstance(value, float) and value.is_integer():
            found[key] = int(value)
        elif get_origin(hint) is Sequence and isinstance(value, str):
            found[key] = [value]
        if faults := problems(found[key], _schema(hint), f"behaviours.{name}.with.{key}"):
            raise ScenarioError("\n".join(faults[:10]))
    return found


def _schema(hint: Any) -> dict[str, Any]:
    if get_origin(hint) is Sequence:
        return {"type": "array", "items": _schema(get_args(hint)[0])}
    return {"type": JSON_TYPES[hint]} if hint in JSON_TYPES else {}


def with_absolute_paths(value: Any, folder: Path) -> Any:
    """Return a behaviour's keywords, with each text that is a path from `folder` made absolute.

    A plain word stays as it is, also if a file has that name.
    """

    def absolute(text: str) -> str:
        if re.search(r"\w[./]|[./]\w", text) and not os.path.isabs(text):
            path = os.path.join(folder, os.path.expanduser(text))
            if os.path.isfile(path) or ("/" in text and os.path.isdir(path)):
                return os.path.realpath(path) + ("/" if text.endswith("/") else "")
        return text

    return map_texts(value, absolute)
