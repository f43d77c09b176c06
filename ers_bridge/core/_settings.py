"""What a user can say about a source."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ._errors import SourceError

_LONGEST_S = 9e9


@dataclass(frozen=True)
class SourceOptions:
    """Plain values only, so that it can be stored as JSON. Each field is a command-line flag."""

    topics: Sequence[str] = ()
    start_offset: float = 0.0
    duration: float | None = None
    interpolate: bool = False
    child_frames: Sequence[str] = ()
    frame: str = ""
    origin: str = ""
    start_poses: Sequence[str] = ()
    offsets: Sequence[str] = ()
    columns: Sequence[str] = ()

    def __post_init__(self) -> None:
        for flag, seconds in (("--start-offset", self.start_offset), ("--duration", self.duration)):
            if seconds is not None and not 0 <= seconds < _LONGEST_S:
                raise SourceError(f"{flag} must be a number of seconds from 0 up, not {seconds}")
