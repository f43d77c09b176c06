"""What a replay runs on: a bag, a trace or a recording, with the run's settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from ..bags import Bag, bag_at
from ..core import Settings, SourceError, log, settings_in
from ..radio import Radio
from ..sources.formats import open_source
from ..vehicles import ExactRun, Feed, Fleet, Role, Run, Setup, load_behaviour
from ._observers import file_observers
from ._recording import RecordedFeed, Recording, is_recording

_SHIPPED = [
    f"ers_bridge.vehicles:{name}"
    for name in ("AwarenessBeacon", "HazardWarning", "NeighbourTable", "PeriodicBeacon")
] + [
    f"ers_bridge.its:{name}"
    for name in ("CamService", "CpmService", "DenmService", "LocalDynamicMap")
]


@dataclass(frozen=True)
class Replay:
    setup: Setup
    duration_ns: int
    recording: Recording | None = None
    radio: Radio | None = None  # a scenario's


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
    settings = replace(settings, origin=dict(source.contents.facts).get("origin", ""))
    setup = Setup(
        lambda run: source.feed(run.packets, run.slack_ns, run.packets_early_ns),
        settings,
        file_observers(settings),
    )
    return Replay(setup, source.duration_ns)


def _repeat(recording: Recording, settings: Settings) -> Replay:
    settings = replace(settings, behaviours=_behaviours(recording, settings.behaviours))

    def open_feed(run: Run) -> Feed:
        for name, now, then in (
            ("seed", run.seed, recording.seed),
            ("timestep", settings.timestep, recording.timestep),
            ("behaviours", settings.behaviours, recording.behaviours),
            ("packets", run.packets, recording.packets),
            ("exact timing", isinstance(run, ExactRun), bool(recording.exact)),
        ):
            if now != then:
                log.warning(
                    "%s: it may not repeat the recording, which has %s %s, not %s",
                    *(run.name, name, then, now),
                )
        return RecordedFeed(recording, run)

    fleet = _fleet(recording, settings.behaviours) if recording.exact else Fleet.of(settings)
    fleet = replace(fleet, site=recording.site or fleet.site)
    setup = Setup(open_feed, settings, file_observers(settings), recording.early_end, fleet)
    setup = replace(setup, offers_exact=bool(recording.exact) or not recording.packets)
    return Replay(setup, recording.duration_ns, recording)


def _behaviours(recording: Recording, given: Sequence[str]) -> Sequence[str]:
    """A file from someone else must not choose which code runs, so the user names their own."""
    own = [name for name in recording.behaviours if name not in _SHIPPED]
    if set(given) == set(own):
        return recording.behaviours
    if len(given) == len(own) and not set(given) & set(_SHIPPED):
        renamed = iter(given)
        return [name if name in _SHIPPED else next(renamed) for name in recording.behaviours]
    if not given:
        raise SourceError(
            f"{recording.path} was recorded with the behaviours {own}. A file does not load code"
            " by itself: name each with --behaviour"
        )
    return given


def _fleet(recording: Recording, behaviours: Sequence[str]) -> Fleet:
    """Give each behaviour the keywords and the vehicles that it had."""
    if len(behaviours) != len(recording.behaviours):
        raise SourceError(
            f"{recording.path} was recorded with the behaviours {recording.behaviours}; name as"
            " many with --behaviour, in that order"
        )
    kinds, exact = [load_behaviour(name) for name in behaviours], recording.exact
    with recording.naming_damage():
        roles = [
            Role(kind, yaml.safe_load(one["with"]), one["types"], one["ids"])
            for kind, one in zip(kinds, exact["roles"], strict=True)
        ]
        fleet = Fleet(roles, exact["equipped"], exact["always_equipped"], set(exact["fixed"]))
        return replace(fleet, base_stations=set(exact.get("base_stations", ())))
