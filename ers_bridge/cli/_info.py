from pathlib import Path
from typing import Any

import click

from ..bags import Bag, bag_at
from ..core import Settings
from ..sources.formats import ChoiceNeeded, open_source, usable_topics
from ..sources.timeline import SourceSummary
from ._flags import with_settings


@click.command()
@with_settings("source")
def info(path: Path, given: dict[str, Any]) -> None:
    """Show what a bag or a trace holds, and the omnetpp.ini lines that fit it."""
    bag = Bag(folder) if (folder := bag_at(path)) else None
    if bag:
        for number, topic in enumerate(usable_topics(bag)):
            _show("" if number else "topics", f"{topic} ({bag.topics[topic]})")
    try:
        source = open_source(bag or path, Settings(**given))
    except ChoiceNeeded as choice:
        click.echo(f"\n{choice}")
        return
    summary = SourceSummary.of(source)
    for label, text in source.contents.facts:
        _show(label, text)
    _show("frame", summary.frame or "not named")
    _show("vehicles", f"{summary.vehicles} in all, {summary.most_at_once} at most at once")
    _show("start", f"{source.start_ns / 1e9:.3f} s")
    _show("duration", f"{source.duration_ns / 1e9:.3f} s")
    rates = [
        1e9 / timeline.interval_ns for timeline in source.contents.timelines if timeline.interval_ns
    ]
    _show("rate", ", ".join(f"{rate:.4g} Hz" for rate in rates) or "one moment only")
    for axis, low, high in zip("xyz", summary.low, summary.high, strict=True):
        _show(axis, f"{low:.2f} to {high:.2f} m")
    for number, found in enumerate(source.contents.findings()):
        _show("" if number else "checks", f"{found.rule}: {found.cases} in {found.source}")
    click.echo("\n".join(["", "# omnetpp.ini", *summary.ini_lines()]))


def _show(label: str, text: str) -> None:
    # A title or a column's name may hold bytes that are not UTF-8.
    click.echo(f"{label:<10}{text}".encode(errors="replace").decode())
