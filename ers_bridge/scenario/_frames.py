"""Saves each pandas DataFrame among a scenario's sources as Parquet, to be read as any table."""

from __future__ import annotations

import hashlib
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ..core import writing
from ._document import ScenarioError

_FOLDER = "dataframes"


@contextmanager
def frames_as_files(
    scenario: Any, changes: Any, output: str | os.PathLike[str] | None
) -> Iterator[tuple[Any, Any]]:
    """Yield the scenario and the changes, with a file's path in the place of each DataFrame.

    The files stay in `output`, so that the stored scenario repeats the run. Each is named by its
    content, so a sweep tells a changed frame from the same one.
    """
    if "pandas" not in sys.modules:
        yield scenario, changes
        return
    with ExitStack() as stack:

        def save(frame: Any) -> str:
            content = _as_parquet(frame)
            home = stack.enter_context(tempfile.TemporaryDirectory()) if output is None else output
            name = f"{hashlib.sha256(content).hexdigest()[:16]}.parquet"
            path = Path(home).expanduser().resolve() / _FOLDER / name
            with writing("copy of a DataFrame", path):
                if not (path.is_file() and path.read_bytes() == content):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
            return str(path)

        def replaced(value: Any, *, is_source: bool) -> Any:
            if isinstance(value, sys.modules["pandas"].DataFrame) and is_source:
                return save(value)
            if isinstance(value, Mapping):
                return {
                    key: replaced(item, is_source=is_source or "sources" in str(key).split("."))
                    for key, item in value.items()
                }
            if isinstance(value, (list, tuple)) and is_source:
                return [replaced(item, is_source=True) for item in value]
            return value

        try:
            found = replaced(scenario, is_source=not isinstance(scenario, Mapping))
        except RecursionError:
            raise ScenarioError("the scenario contains itself") from None
        yield found, replaced(changes, is_source=False)


def _as_parquet(frame: Any) -> bytes:
    """The named levels of the index become columns, as does an unnamed index of times."""
    if frame.index.name is None and frame.index.dtype.kind in "mM":
        frame = frame.rename_axis("time")
    if levels := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(levels)
    frame = frame.rename(columns=str)
    if twice := list(frame.columns[frame.columns.duplicated()]):
        raise ScenarioError(f"the DataFrame has the column {twice[0]!r} twice")
    # A column of Python's objects may mix numbers and texts, which Parquet cannot hold.
    mixed = [name for name, kind in frame.dtypes.items() if kind.kind == "O"]
    content: bytes = frame.astype(dict.fromkeys(mixed, "string")).to_parquet(index=False)
    return content
