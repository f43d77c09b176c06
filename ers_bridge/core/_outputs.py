"""Chooses where a session writes, so that nothing is overwritten."""

from __future__ import annotations

import itertools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ._errors import BridgeError

_lock = threading.Lock()
_taken: set[Path] = set()


def claim(path: str | Path) -> Path:
    """Return the path, or if it is in use, the first free one of name.2.ext, name.3.ext."""
    path = Path(path).expanduser().absolute()
    numbered = (path.with_name(f"{path.stem}.{n}{path.suffix}") for n in itertools.count(2))
    with _lock:
        path.parent.mkdir(parents=True, exist_ok=True)
        free = next(
            one for one in itertools.chain([path], numbered) if not (one in _taken or _holds(one))
        )
        _taken.add(free)
    return free


def _holds(path: Path) -> bool:
    return path.is_dir() or (path.is_file() and path.stat().st_size > 0)


@contextmanager
def writing(what: str, path: str | Path) -> Iterator[None]:
    """Turn a failure of the disk into an error that ends the session."""
    try:
        yield
    except OSError as error:
        raise BridgeError("output", f"cannot write the {what} {path}: {error}") from error


@contextmanager
def replacing(what: str, path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once it is whole. A failure keeps the old one."""
    target = path.resolve()
    draft = target.with_name(f".ers-bridge-{os.getpid()}.part")
    with writing(what, path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
