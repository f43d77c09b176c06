"""What a replay runs on: a bag, a trace or a recording, with the run's settings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..bags import Bag, bag_at
from ..core import Settings, SourceError, log, settings_in
from ..sources.formats import open_source
from ..vehicles import Feed, Run, Setup
from ._observers import file_observers
from ._recording import RecordedFeed, Recording, is_recording

_SHIPPED = ("ers_bridge.vehicles:AwarenessBeacon", "ers_bridge.vehicles:NeighbourTable")


@dataclass(frozen=True)
class Replay:
    setup: Setup
    duration_ns: int
    recording: Recording | None = None


def open_replay(path: Path, given: Mapping[str, Any]) -> Replay:
    """Settings that are not given, or are None, are the recording's, or else the defaults."""
    settings = Settings(**given)
    bag = Bag(folder) if (folder := bag_at(path)) else None
    if bag and is_recording(bag):
        if all(getattr(settings, one.name) == one.default for one in settings_in("source")):
            recording = Recording(bag)
            if recording.early_end:
                log.warning("%s: %s", path, recording.early_end)
            recorded = {
                name: getattr(recording, name)
                for name in ("timestep", "seed")
                if given.get(name) is None
            }
            return _repeat(recording, replace(settings, **recorded))
        log.warning(
            "with these flags, %s is read as a plain bag, and does not repeat its run", path
        )
    source = open_source(bag or path, settings)
    setup = Setup(
        lambda run: source.feed(run.packets, run.slack_ns), settings, file_observers(settings)
    )
    return Replay(setup, source.duration_ns)


def _repeat(recording: Recording, settings: Settings) -> Replay:
    # A file from someone else must not choose which code runs here.
    if not settings.behaviours and not set(recording.behaviours) <= set(_SHIPPED):
        raise SourceError(
            f"{recording.path} was recorded with the behaviours {recording.behaviours}. A file does"
            " not load code by itself: name each with --behaviour"
        )
    settings = replace(settings, behaviours=settings.behaviours or recording.behaviours)

    def open_feed(run: Run) -> Feed:
        for name, now, then in (
            ("seed", run.seed, recording.seed),
            ("timestep", settings.timestep, recording.timestep),
            ("behaviours", settings.behaviours, recording.behaviours),
            ("packets", run.packets, recording.packets),
        ):
            if now != then:
                log.warning(
                    "%s: it may not repeat the recording, which has %s %s, not %s",
                    *(run.name, name, then, now),
                )
        return RecordedFeed(recording, run)

    setup = Setup(open_feed, settings, file_observers(settings), recording.early_end)
    return Replay(setup, recording.duration_ns, recording)
