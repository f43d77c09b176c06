"""Gives each session the files that the user asked for."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..core import require_package
from ..vehicles import Observer, Run
from ._event_log import EventLog
from ._recorder import Recorder


def file_observers(
    *, event_log: str | Path | None, record: str | Path | None = None
) -> list[Callable[[Run], Observer]]:
    """Return what gives each session its event log and its recording, where they are wanted."""
    observers: list[Callable[[Run], Observer]] = []
    if event_log:
        observers.append(partial(EventLog, event_log))
    if record:
        require_package("recording", "rosbags")
        observers.append(partial(Recorder, record))
    return observers
