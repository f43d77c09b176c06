from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from ..report import COLUMN_MM, FORMATS, WIDTHS_MM
from ..sweep import plot_results

_LIMITS: dict[str, Any] = {"type": (float, float), "metavar": "LOW HIGH"}


@click.command()
@click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--format", "kind", type=click.Choice(FORMATS), default="pdf")
@click.option(
    "--width",
    type=click.FloatRange(*WIDTHS_MM),
    default=COLUMN_MM,
    metavar="MM",
    help="Of a figure.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the figures.  [default: DIR/figures]",
)
@click.option(
    "--figure",
    "figures",
    multiple=True,
    metavar="NAME",
    help="Draw only this figure, as in delivery or 'range_*'. Repeatable.",
)
@click.option(
    "--line",
    "lines",
    multiple=True,
    metavar="KEY=VALUE",
    help="Draw only this value of a swept key, as in equipped=0.5. Repeatable.",
)
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="OLD=NEW",
    help="Your words for a key, a value or any text of the figures. Repeatable.",
)
@click.option("--xlim", **_LIMITS, help="The limits of the x axis, in its unit.")
@click.option("--ylim", **_LIMITS, help="The limits of the y axis, in its unit.")
def plot(
    folder: Path,
    kind: str,
    width: float,
    output: Path | None,
    figures: Sequence[str],
    lines: Sequence[str],
    labels: Sequence[str],
    xlim: tuple[float, float] | None,
    ylim: tuple[float, float] | None,
) -> None:
    """Write the figures of a sweep or a run, for a paper."""
    chosen: dict[str, list[str]] = {}
    for key, value in _pairs("--line", lines):
        chosen.setdefault(key, []).append(value)
    choices = {"figures": figures, "lines": chosen, "labels": dict(_pairs("--label", labels))}
    output = output or folder / "figures"
    paths = plot_results(folder, output, kind, width, xlim=xlim, ylim=ylim, **choices)
    if not paths:
        raise click.ClickException(f"no run in {folder} has measured anything")
    for path in paths:
        click.echo(f"wrote {click.format_filename(path)}")


def _pairs(flag: str, texts: Sequence[str]) -> Iterator[tuple[str, str]]:
    for text in texts:
        left, equals, right = text.partition("=")
        if not (left and equals):
            raise click.BadParameter(f"{text!r} needs a name, then = and a text", param_hint=flag)
        yield left.strip(), right.strip()
