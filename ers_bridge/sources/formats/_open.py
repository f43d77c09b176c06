"""Opens a bag or a trace."""

from __future__ import annotations

import csv
import zlib
from pathlib import Path

from ...bags import Bag, bag_at
from ...core import SourceError, SourceOptions
from ..timeline import Contents, Source
from ._bag import read_bag
from ._csv import read_csv
from ._sumo import read_sumo
from ._text import open_text


def open_source(source: str | Path | Bag, options: SourceOptions | None = None) -> Source:
    """Read through the file once, and return it ready for any number of clients."""
    options = options or SourceOptions()
    if not isinstance(source, Bag):
        if (folder := bag_at(Path(source))) is None:
            return Source(_read_trace(Path(source), options), options)
        source = Bag(folder)
    if options.columns:
        raise SourceError(f"--column is for traces, but {source.path} is a bag")
    return Source(read_bag(source, options), options)


def _read_trace(path: Path, options: SourceOptions) -> Contents:
    if options.topics or options.child_frames:
        raise SourceError(f"--topic and --child-frame are for bags, but {path} is none")
    try:
        with open_text(path) as file:
            first = next(filter(str.strip, iter(lambda: file.read(1), "")), "")
        return (read_sumo if first == "<" else read_csv)(path, options)
    except (OSError, EOFError, UnicodeError, zlib.error, csv.Error) as error:
        raise SourceError(f"cannot read {path}: {error}") from None
