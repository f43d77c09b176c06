"""Runs a replay in this process, with no client."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from ..core import BridgeError
from ..radio import Outcomes
from ..vehicles import (
    COMPLETE,
    ENDLESS_NS,
    INTERRUPTED,
    Ending,
    ExactRun,
    Observer,
    Run,
    SteppedRun,
)
from ._progress import Progress
from ._recording import Recording
from ._replay import Replay
from ._traffic import turns_of


class Mismatch(BridgeError):
    def __init__(self, message: str) -> None:
        super().__init__("mismatch", message)


@contextmanager
def running(
    replay: Replay, name: str, *observers: Callable[[Run], Observer]
) -> Iterator[tuple[Run, Iterator[str | None]]]:
    """Yield a run, and what makes its steps and yields the fingerprint each was recorded with."""
    setup = replay.setup.observed_by(*observers)
    if replay.duration_ns < ENDLESS_NS:
        setup = setup.observed_by(partial(Progress, replay.duration_ns))
    recording = replay.recording
    run: Run | None = None
    try:
        if replay.radio:
            run = ExactRun(setup, replay.radio.timing, replay.duration_ns, name=name)
            yield run, (None for _ in run.steps_on(replay.radio))
        elif recording and recording.timing:
            run = ExactRun(setup, recording.timing, recording.end_ns, name=name)
            yield run, _recorded_turns(recording, run)
        elif recording:
            run = SteppedRun(setup, name=name, packets=recording.packets)
            yield run, _recorded_steps(recording, run)
        else:
            # Send the packets, so that they are in the fingerprint. Nobody receives them.
            run = SteppedRun(setup, name=name, packets=True)
            yield run, _plain_steps(replay.duration_ns, run)
    except BaseException as error:
        if run:
            ending = (
                Ending.of(error) if isinstance(error, BridgeError) else Ending("error", str(error))
            )
            run.close(ending=INTERRUPTED if isinstance(error, KeyboardInterrupt) else ending)
        raise
    run.close(ending=COMPLETE)


def place_in(run: Run) -> str:
    return f"step {run.steps - 1} at {(run.time_ns or 0) / 1e9} s"


def _plain_steps(duration_ns: int, run: SteppedRun) -> Iterator[None]:
    for number in itertools.count():
        time_ns = round(number * run.settings.timestep * 1e9)
        if time_ns > duration_ns + run.slack_ns:
            return
        run.step(time_ns)
        yield None


def _recorded_steps(recording: Recording, run: SteppedRun) -> Iterator[str]:
    with closing(recording.steps()) as steps, _fitting(run):
        for step in steps:
            run.step(step.time_ns, step.report)
            yield step.fingerprint


def _recorded_turns(recording: Recording, run: ExactRun) -> Iterator[str]:
    """Answer each turn as the radio did."""
    with closing(recording.steps(receptions=False, traffic=True)) as steps, _fitting(run):
        for step in steps:
            for time_ns, outcomes in turns_of(step.traffic) if step.traffic else [(0, Outcomes())]:
                if run.steps:
                    run.grant()
                run.report(time_ns, outcomes)
            yield step.fingerprint
        if (last := recording.last_traffic()) and recording.summary:
            *turns, (_, drained) = turns_of(last)
            run.may_step = False
            for time_ns, outcomes in turns:
                run.grant()
                run.report(time_ns, outcomes)
            run.grant()
            run.drain(drained)
            yield recording.summary["fingerprint"]


@contextmanager
def _fitting(run: Run) -> Iterator[None]:
    try:
        yield
    except BridgeError as error:
        if error.code not in ("bad_frame", "bad_time"):
            raise
        raise Mismatch(
            f"after {place_in(run)}, the recorded receptions do not fit: {error}. {CHANGED}"
        ) from None


CHANGED = (
    "The behaviours have changed, or use the wall clock, a set's order or other randomness than"
    " `self.random`; compare the two event logs"
)
