from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from ..recording import Replay, file_observers, verify as run_and_check
from ._run_options import Progress, run_options


@click.command()
@run_options
@click.argument("golden", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--update", is_flag=True, help="Write GOLDEN from this run.")
def verify(
    open_it: Callable[[], Replay], event_log: Path | None, golden: Path | None, update: bool
) -> None:
    """Replay SOURCE with no simulator, and check every step against the file GOLDEN.

    Without GOLDEN, a recording is checked against the fingerprints that it was recorded with.
    """
    if update and golden is None:
        raise click.UsageError("--update needs the name of a golden file")
    opened = open_it()
    observers = file_observers(event_log=event_log)
    observers.append(partial(Progress, opened.duration_ns))
    run = run_and_check(opened, golden, update=update, observers=observers)
    outcome = f"wrote {golden}" if update else f"matches {golden or 'its record'}"
    click.echo(f"{outcome}: {run.steps} steps, fingerprint {run.fingerprint}")
