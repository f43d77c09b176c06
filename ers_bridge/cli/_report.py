from __future__ import annotations

from pathlib import Path

import click

from ..bags import bag_at
from ..report import write_report


@click.command()
@click.argument("recording", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The page to write.  [default: the recording's name with .html, in this folder]",
)
def report(recording: Path, output: Path | None) -> None:
    """Write one self-contained HTML page on a recording: map, timing and packet delivery."""
    output = output or Path(f"{(bag_at(recording) or recording).resolve().name}.html")
    write_report(recording, output)
    click.echo(f"wrote {click.format_filename(output)}")
