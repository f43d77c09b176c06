"""Writes the page whole or not at all, and over nothing but an earlier report."""

from __future__ import annotations

from pathlib import Path

from ..core import BridgeError, log, replacing, require_package, writing
from ._data import read_report_data

OPENING = "<!DOCTYPE html>\n<!-- Written by ers-bridge report, which may replace it. -->"


def write_report(recording: Path, path: Path) -> None:
    require_package("report", "bokeh")
    from ._page import render_page

    _check_free(path)
    data = read_report_data(recording)
    for warning in data.warnings:
        log.warning("%s", warning)
    html = render_page(data)
    _check_free(path)
    with replacing("report", path) as file:
        # A folder's name may hold bytes that are not UTF-8.
        file.write(html.encode(errors="replace"))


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
