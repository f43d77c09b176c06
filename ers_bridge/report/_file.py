"""Writes the page whole or not at all, and over nothing but an unchanged report."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from pathlib import Path

from ..core import BridgeError, replacing, writing
from ._page import OPENING, Page, render_page

_SEAL = re.compile(rb"\n<!-- SHA-256 of the rest: (\w+) -->")


def write_page(path: Path, make: Callable[[], Page]) -> None:
    """The path is checked before the page is made, which can take long, and again after."""
    _check_free(path)
    rest = render_page(make()).removeprefix(OPENING.encode())
    seal = f"\n<!-- SHA-256 of the rest: {hashlib.sha256(rest).hexdigest()} -->"
    _check_free(path)
    with replacing("report", path) as file:
        file.write((OPENING + seal).encode() + rest)


def _check_free(path: Path) -> None:
    with writing("report", path):
        if path.exists() and not _is_ours(path):
            raise BridgeError(
                "output",
                f"{path} exists and is no report, or has been changed, so it is kept; name another"
                " with -o",
            )


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if file.read(len(OPENING)) not in (b"", OPENING.encode()):
            return False
        rest = file.read()
    seal = _SEAL.match(rest)  # a run's page has none, nor has one of an older release
    return not seal or seal[1].decode() == hashlib.sha256(rest[seal.end() :]).hexdigest()
