"""Writes the page whole or not at all, and over nothing but an earlier report."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ..core import BridgeError, replacing, writing
from ._page import OPENING, Page, render_page


def write_page(path: Path, make: Callable[[], Page]) -> None:
    """The path is checked before the page is made, which can take long, and again after."""
    _check_free(path)
    html = render_page(make())
    _check_free(path)
    with replacing("report", path) as file:
        file.write(html)


def _check_free(path: Path) -> None:
    with writing("report", path):
        if path.exists() and not _is_ours(path):
            raise BridgeError(
                "output", f"{path} exists and is no report, so it is kept; name another with -o"
            )


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(OPENING)) in (b"", OPENING.encode())
