from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ..bags import bag_at
from ..results import report_recording
from ._changes import with_changes


@click.command()
@click.argument("recording", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The page to write.  [default: the recording's name with .html, in this folder]",
)
@with_changes("Set a key under `measure`, as in measure.bin_m=10. Repeatable.")
def report(recording: Path, output: Path | None, changes: dict[str, Any]) -> None:
    """Write one self-contained HTML page on a recording: map, timing and packet delivery."""
    output = output or Path(f"{(bag_at(recording) or recording).resolve().name}.html")
    report_recording(recording, output, changes)
    click.echo(f"wrote {click.format_filename(output)}")
