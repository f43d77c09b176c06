"""Finds the files that a scenario and its modules name.

PyArrow, other compiled libraries and simulators open files without Python's seeing it. So a run
also depends on each file that it names, whether or not it was seen to read it.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ._manifest import read_json
from ._scenario import Scenario, is_scenario

_QUOTED = re.compile(r"""(?=["']([^"'\n]+)["'])""")


def with_absolute_paths(value: Any, folder: Path) -> Any:
    """Return a behaviour's keywords, with each text that is a path from `folder` made absolute.

    A plain word stays as it is, also if a file has that name.
    """
    if isinstance(value, dict):
        return {key: with_absolute_paths(item, folder) for key, item in value.items()}
    if isinstance(value, list):
        return [with_absolute_paths(item, folder) for item in value]
    if isinstance(value, str) and re.search(r"\w[./]|[./]\w", value) and not os.path.isabs(value):
        path = os.path.join(folder, os.path.expanduser(value))
        if os.path.isfile(path) or ("/" in value and os.path.isdir(path)):
            return os.path.realpath(path) + ("/" if value.endswith("/") else "")
    return value


def named_files(scenario: Scenario, modules: Sequence[Path]) -> Iterator[Path]:
    radio = scenario.radio
    keywords = [entry.get("with", {}) for entry in scenario.behaviours.values()]
    words = [*_texts(keywords), *radio.libraries, *_QUOTED.findall("\n".join(radio.ini))]
    words += [line.removeprefix("include").strip() for line in radio.ini]
    programs = list(_files([word.rpartition("=")[2] for word in radio.command], Path.cwd()))
    yield from (*_files(words, Path.cwd()), *programs)
    if radio.command and (program := shutil.which(radio.command[0])):
        yield Path(program)
    for folder in (Path(word) for word in words if "/" in word and os.path.isdir(word)):
        yield from (*folder.glob("*.parquet"), *folder.glob("*=*/**/*.parquet"))  # a data set
    for script in (path for path in (*modules, *programs) if path.suffix in (".py", ".sh")):
        texts = _QUOTED.findall(script.read_text("utf-8", "replace"))
        found = (*_files(texts, script.parent), *_files(texts, Path.cwd()))
        yield from (path for path in found if not _is_scenario_or_result(path))
    if scenario.its.asn1:
        yield from Path(scenario.its.asn1).rglob("*.asn")
    for folder in radio.ned_path:
        yield from Path(folder).rglob("*.ned")


def _is_scenario_or_result(path: Path) -> bool:
    """A module may also start the study and read its tables, and its runs do not depend on that."""
    manifests = map(read_json, path.parent.glob(".ers-bridge-*.json"))
    return is_scenario(path) or any(path.name in found.get("files", ()) for found in manifests)


def _files(texts: Sequence[str], folder: Path) -> Iterator[Path]:
    return (folder / text for text in texts if os.path.isfile(folder / text))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value
