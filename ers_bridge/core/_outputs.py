"""Chooses where a session writes, so that nothing is overwritten."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from ._errors import BridgeError

_Made = TypeVar("_Made")


def claim(path: str | Path, label: str, create: Callable[[Path], _Made]) -> _Made:
    """Return what `create` makes under the first name that does not raise FileExistsError.

    For events.jsonl, the names are events.jsonl, events.2.jsonl and so on. A label comes before the
    number. Creating is what claims a name, so two processes never get the same one.
    """
    path = Path(path).expanduser().absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    # The .1 of loss0.1 is a part of the name, and no extension.
    extension = path.suffix if path.suffix[1:2].isalpha() else ""
    stem = path.name.removesuffix(extension)
    if label and (path.is_file() or path.is_dir() or not path.exists()):  # not /dev/stdout
        stem += "." + re.sub(r"[^\w-]", "_", label, flags=re.ASCII)
    number = 1
    while True:
        with suppress(FileExistsError):
            numbered = stem if number == 1 else f"{stem}.{number}"
            return create(path.with_name(numbered + extension))
        number += 1


def create_file(path: Path) -> BinaryIO:
    """Open a file to write, if it is new or empty and no other writer holds it."""
    import fcntl

    if path.is_dir():
        raise FileExistsError(path)
    file = path.open("ab")
    try:
        if path.is_file():
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if path.stat().st_size:
                raise BlockingIOError
    except BlockingIOError:
        file.close()
        raise FileExistsError(path) from None
    return file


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
    draft = target.with_name(f".ers-bridge-{uuid.uuid4().hex}.part")
    with writing(what, path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
