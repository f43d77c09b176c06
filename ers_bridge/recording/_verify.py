"""Runs a replay with no simulator, and checks it against a golden file or its own record."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..core import BridgeError, dump_json, load_json, replacing
from ..vehicles import COMPLETE, Ending, Observer, Run
from . import _golden
from ._recording import REORDERED
from ._replay import Replay


class Mismatch(BridgeError):
    def __init__(self, message: str) -> None:
        super().__init__("mismatch", message)


def verify(replay: Replay, golden: Path | None, *, update: bool = False) -> Run:
    """Return the finished run, or raise Mismatch. With `update`, write the golden file instead."""
    if golden is None:
        return _against_record(replay)
    with _running(replay, _golden.Digests) as run:
        digests = run.observers[-1]
        assert isinstance(digests, _golden.Digests)
        if update:
            lines = (digests.line for _ in _steps(replay, run))
            _write(golden, itertools.chain([_golden.head(run)], lines))
            return run
        version, expected = _read(golden, run)
        for _ in _steps(replay, run):
            line = next(expected, None)
            try:
                reason = "the golden file has ended" if line is None else digests.difference(line)
            except (KeyError, TypeError) as error:
                raise BridgeError("golden", f"{golden} is damaged: {error!r}") from None
            if reason:
                reason += f". {REORDERED}" if version == 1 and run.radio.held_back else ""
                raise Mismatch(f"{_place(run)} differs from {golden}: {reason}")
        if next(expected, None) is not None:
            raise Mismatch(f"the source ends after {_place(run)}, but {golden} goes on")
    return run


def _against_record(replay: Replay) -> Run:
    if replay.recording is None:
        raise BridgeError("golden", "name a golden file; only a recording can do without one")
    with _running(replay) as run:
        for recorded in _steps(replay, run):
            if recorded != run.fingerprint:
                cause = (
                    "The behaviours have changed, or use the wall clock, a set's order or other"
                    " randomness than `self.random`; compare the two event logs"
                )
                if replay.recording.version == 1 and run.radio.held_back:
                    cause = REORDERED
                raise Mismatch(
                    f"{_place(run)} has the fingerprint {run.fingerprint}, but was recorded with"
                    f" {recorded}. {cause}"
                )
    return run


@contextmanager
def _running(replay: Replay, *observers: Callable[[Run], Observer]) -> Iterator[Run]:
    # Send the packets, so that they are in the fingerprint. Only a recording has receptions.
    packets = replay.recording is None or replay.recording.packets
    run = Run(replay.setup.observed_by(*observers), name="verify", packets=packets)
    try:
        yield run
    except BaseException as error:
        run.close(ending=Ending("error", str(error)))
        raise
    run.close(ending=COMPLETE)


def _steps(replay: Replay, run: Run) -> Iterator[str | None]:
    """Make the steps one by one, and yield the fingerprint that each was recorded with."""
    if replay.recording is None:
        for number in itertools.count():
            time_ns = round(number * run.settings.timestep * 1e9)
            if time_ns > replay.duration_ns + run.slack_ns:
                return
            run.step(time_ns)
            yield None
    else:
        with closing(replay.recording.steps()) as steps:
            for step in steps:
                try:
                    run.step(step.time_ns, step.report)
                except BridgeError as error:
                    if error.code not in ("bad_frame", "bad_time"):
                        raise
                    raise Mismatch(
                        f"after {_place(run)}, the recorded receptions do not fit: {error}"
                    ) from None
                yield step.fingerprint


def _place(run: Run) -> str:
    return f"step {run.steps - 1} at {(run.time_ns or 0) / 1e9} s"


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
