"""Gives each session the files that the user asked for."""

from collections.abc import Callable
from functools import partial

from ..core import Settings, require_package
from ..engine import Observer, Run
from ._event_log import EventLog
from ._recorder import Recorder


def file_observers(settings: Settings) -> list[Callable[[Run], Observer]]:
    observers: list[Callable[[Run], Observer]] = []
    if settings.event_log:
        observers.append(partial(EventLog, settings.event_log))
    if settings.record:
        require_package("recording", "rosbags")
        observers.append(partial(Recorder, settings.record))
    return observers
