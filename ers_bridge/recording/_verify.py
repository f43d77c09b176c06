"""Checks a replay against a golden file or its own record."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from pathlib import Path

from ..core import BridgeError, dump_json, load_json, replacing
from ..vehicles import Run
from . import _golden
from ._recording import REORDERED
from ._replay import Replay
from ._running import CHANGED, Mismatch, place_in, running


def verify(
    replay: Replay, golden: Path | None, *, update: bool = False, allow_incomplete: bool = False
) -> Run:
    """Return the finished run, or raise Mismatch. With `update`, write the golden file instead."""
    if (ending := replay.setup.early_end) and not allow_incomplete:
        raise Mismatch(
            f"{ending}. To check the {replay.duration_ns / 1e9:g} s that were recorded, give"
            " --allow-incomplete, or in pytest allow_incomplete=True"
        )
    if golden is None:
        return _against_record(replay)
    with running(replay, "verify", _golden.Digests) as (run, steps):
        digests = next(one for one in run.observers if isinstance(one, _golden.Digests))
        if update:
            lines = (digests.line for _ in steps)
            _write(golden, itertools.chain([_golden.head(run)], lines))
            return run
        version, expected = _read(golden, run)
        for _ in steps:
            line = next(expected, None)
            try:
                reason = "the golden file has ended" if line is None else digests.difference(line)
            except (KeyError, TypeError) as error:
                raise BridgeError("golden", f"{golden} is damaged: {error!r}") from None
            if reason:
                reason += f". {REORDERED}" if version == 1 and run.radio.held_back else ""
                raise Mismatch(f"{place_in(run)} differs from {golden}: {reason}")
        if next(expected, None) is not None:
            raise Mismatch(f"the source ends after {place_in(run)}, but {golden} goes on")
    return run


def _against_record(replay: Replay) -> Run:
    if replay.recording is None:
        raise BridgeError("golden", "name a golden file; only a recording can do without one")
    with running(replay, "verify") as (run, steps):
        for recorded in steps:
            if recorded != run.fingerprint:
                cause = CHANGED
                if replay.recording.version == 1 and run.radio.held_back:
                    cause = REORDERED
                raise Mismatch(
                    f"{place_in(run)} has the fingerprint {run.fingerprint}, but was recorded with"
                    f" {recorded}. {cause}"
                )
    return run


def _write(path: Path, lines: Iterator[_golden.Line]) -> None:
    """A run that fails leaves the old file as it was."""
    if path.exists() and path.stat().st_size:
        next(_lines(path))  # refuses to replace some other file
    with replacing("golden file", path) as file:
        file.writelines(dump_json(line) + b"\n" for line in lines)


def _read(path: Path, run: Run) -> tuple[int, Iterator[_golden.Line]]:
    """Return the golden file's version and its steps."""
    if not path.exists():
        raise BridgeError(
            "golden",
            f"there is no golden file {path}; write it with --update, or in pytest --update-golden",
        )
    lines = _lines(path)
    found = next(lines)
    for key, value in _golden.head(run).items():
        if key != "version" and found.get(key) != value:
            raise Mismatch(f"{path} was made with the {key} {found.get(key)}, not {value}")
    return int(found["version"]), lines


def _lines(path: Path) -> Iterator[_golden.Line]:
    """Yield the lines of a golden file. The first is its checked head."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        texts = ((number, text) for number, text in enumerate(file, 1) if text.strip())
        try:
            found = load_json(next(texts)[1])
            known, version = found["format"] == _golden.FORMAT, int(found["version"])
        except (StopIteration, ValueError, KeyError, TypeError):
            known = False
        if not known:
            raise BridgeError("golden", f"{path} is no golden file")
        if version > _golden.VERSION:
            raise BridgeError("golden", f"{path} has format version {version}; upgrade ers_bridge")
        yield found
        for number, text in texts:
            try:
                yield load_json(text)
            except ValueError as error:
                raise BridgeError(
                    "golden", f"line {number} of {path} is damaged: {error}"
                ) from None
