"""Opens a bag or a trace."""

from __future__ import annotations

import csv
import zlib
from pathlib import Path

from ...bags import Bag, bag_at
from ...core import Settings, SourceError
from ..timeline import Contents, Source
from ._bag import read_bag
from ._csv import read_csv
from ._sumo import read_sumo
from ._text import open_text


def open_source(source: str | Path | Bag, settings: Settings | None = None) -> Source:
    """Read through the file once, and return it ready for any number of clients."""
    settings = settings or Settings()
    if not isinstance(source, Bag):
        if (folder := bag_at(Path(source))) is None:
            return Source(_read_trace(Path(source), settings), settings)
        source = Bag(folder)
    if settings.columns:
        raise SourceError(f"--column is for traces, but {source.path} is a bag")
    return Source(read_bag(source, settings), settings)


def _read_trace(path: Path, settings: Settings) -> Contents:
    if settings.topics or settings.child_frames:
        raise SourceError(f"--topic and --child-frame are for bags, but {path} is none")
    try:
        with open_text(path) as file:
            first = next(filter(str.strip, iter(lambda: file.read(1), "")), "")
        return (read_sumo if first == "<" else read_csv)(path, settings)
    except (OSError, EOFError, UnicodeError, zlib.error, csv.Error) as error:
        raise SourceError(f"cannot read {path}: {error}") from None
