"""Gives a run the classes that it cannot import: those of a notebook, a script or a function."""

from __future__ import annotations

import hashlib
import io
import os
import pickle
from pathlib import Path
from types import CodeType
from typing import Any

from ..core import require_package
from ..scenario import Scenario, ScenarioError

# What a function does. Its file and its line numbers change each time that a cell is run.
_CODE = (
    *("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_cellvars"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_flags", "co_exceptiontable"),
)


def is_importable(name: str) -> bool:
    return not (name.startswith("__main__:") or "<locals>" in name)


class PickledScenario:
    """`code` is a hash of those classes and of all that they use, such as a notebook's variables.

    `files` are the files that they name.
    """

    def __init__(self, scenario: Scenario) -> None:
        uses = [entry["use"] for entry in scenario.behaviours.values()]
        unimportable = [use for use in uses if not is_importable(use)]
        self.code, self.files = "", list[Path]()
        if not unimportable:
            self.content = pickle.dumps(scenario)
            return
        require_package("a sweep of a class that is in no module", "cloudpickle")
        import cloudpickle

        try:
            self.content = cloudpickle.dumps(scenario)
            self.code, texts = _described([use.kind for use in unimportable])
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise ScenarioError(
                f"each run of a sweep is a process of its own, and {', '.join(unimportable)} uses"
                f" something that cannot be copied there: {error}"
            ) from None
        # A script's functions have its own path, but an edit elsewhere in it changes no run.
        names = (text for text in sorted(texts) if "." in text and not text.endswith(".py"))
        self.files = [Path(name).absolute() for name in names if os.path.isfile(name)]


def _described(kinds: list[type]) -> tuple[str, set[str]]:
    """Return a hash that is the same in the next session, and all texts in the classes."""
    import cloudpickle

    texts: set[str] = set()

    class Describer(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: Any) -> Any:
            if type(value) is str:
                texts.add(value)
                return value  # so that it makes no difference which equal texts are one object
            if isinstance(value, CodeType):
                return [getattr(value, name, None) for name in _CODE]
            return None

        def reducer_override(self, value: Any) -> Any:
            reduced = super().reducer_override(value)
            if isinstance(value, type) and reduced is not NotImplemented and len(reduced) > 2:
                # The last two arguments have a random id of the class.
                return reduced[0], reduced[1][:-2], *reduced[2:]
            return reduced

    Describer(file := io.BytesIO()).dump(kinds)
    return hashlib.sha256(file.getvalue()).hexdigest(), texts
