"""What a replay runs on: a bag, a trace or a recording, with the run's settings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..bags import Bag, bag_at
from ..core import SourceError, SourceOptions, log
from ..sources.formats import open_source
from ..vehicles import Feed, Run, Setup
from ._recording import Recording, is_recording

_SHIPPED = ("ers_bridge.vehicles:AwarenessBeacon", "ers_bridge.vehicles:NeighbourTable")


@dataclass(frozen=True)
class Replay:
    setup: Setup
    duration_ns: int
    recording: Recording | None = None


def open_replay(
    path: Path,
    options: SourceOptions,
    *,
    timestep: float | None = None,
    seed: int | None = None,
    behaviours: Sequence[str] = (),
) -> Replay:
    """Settings that are not given are the recording's, or else the defaults."""
    bag = Bag(folder) if (folder := bag_at(path)) else None
    if bag and is_recording(bag):
        if options == SourceOptions():
            return _repeat(Recording(bag), timestep, seed, behaviours)
        log.warning(
            "with these flags, %s is read as a plain bag, and does not repeat its run", path
        )
    source = open_source(bag or path, options)
    step = Setup.timestep if timestep is None else timestep
    setup = Setup(lambda run: source.feed(run.packets, run.slack_ns), step, seed or 0, behaviours)
    return Replay(setup, source.duration_ns)


def _repeat(
    recording: Recording, timestep: float | None, seed: int | None, behaviours: Sequence[str]
) -> Replay:
    # A file from someone else must not choose which code runs here.
    if not behaviours and not set(recording.behaviours) <= set(_SHIPPED):
        raise SourceError(
            f"{recording.path} was recorded with the behaviours {recording.behaviours}. A file does"
            " not load code by itself: name each with --behaviour"
        )

    def open_feed(run: Run) -> Feed:
        for name, now, then in (
            ("seed", run.seed, recording.seed),
            ("timestep", run.setup.timestep, recording.timestep),
            ("behaviours", list(run.setup.behaviours), recording.behaviours),
            ("packets", run.packets, recording.packets),
        ):
            if now != then:
                log.warning(
                    "%s: it may not repeat the recording, which has %s %s, not %s",
                    *(run.name, name, then, now),
                )
        return recording.feed(run.packets)

    setup = Setup(
        open_feed,
        recording.timestep if timestep is None else timestep,
        recording.seed if seed is None else seed,
        behaviours or recording.behaviours,
    )
    return Replay(setup, recording.duration_ns, recording)
