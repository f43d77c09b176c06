from pathlib import Path

import click

from ..report import COLUMN_MM
from ..sweep import plot_results


@click.command()
@click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--format", "kind", type=click.Choice(["pdf", "svg", "png"]), default="pdf")
@click.option(
    "--width", type=click.FloatRange(50, 500), default=COLUMN_MM, metavar="MM", help="Of a figure."
)
@click.option(
    "--output",
    "-o",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the figures.  [default: DIR/figures]",
)
def plot(folder: Path, kind: str, width: float, output: Path | None) -> None:
    """Write the figures of a sweep or a run, for a paper."""
    paths = plot_results(folder, output or folder / "figures", kind, width)
    if not paths:
        raise click.ClickException(f"no run in {folder} has measured anything")
    for path in paths:
        click.echo(f"wrote {click.format_filename(path)}")
