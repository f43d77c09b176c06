"""Captures of CAMs, as pcap or pcapng: each station is a vehicle."""

from functools import partial
from pathlib import Path

from ...core import Counters, Settings, SourceError
from ...its import cam_rows
from ..timeline import Contents
from ._format import Format, from_rows, suffix_of


def _read(path: Path, settings: Settings) -> Contents:
    """Read the CAMs. Damaged frames are usual on a radio, so only --max-bad-rows 0 refuses."""
    problems: dict[int, str] = {}
    read = from_rows("the CAMs of a capture", partial(cam_rows, problems=problems))
    contents = read(path, settings)
    contents.gives_fronts = True
    if problems:
        text = f"{len(problems)} frames cannot be read. The first is {problems[min(problems)]}"
        if not settings.max_bad_rows:
            raise SourceError(text)
        contents.counters.append(Counters(str(path)))
        contents.counters[-1].note("bad_row", text, len(problems))
    return contents


FORMAT = Format("pcap", lambda path, head: suffix_of(path) in (".pcap", ".pcapng", ".cap"), _read)
