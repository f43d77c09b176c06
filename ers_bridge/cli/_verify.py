from pathlib import Path
from typing import Any

import click

from ..scenario import verify_source
from ._flags import with_settings


@click.command()
@with_settings("source", "run")
@click.argument("golden", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--update", is_flag=True, help="Write GOLDEN from this run.")
@click.option(
    "--allow-incomplete", is_flag=True, help="Check a recording that ended early, as far as it got."
)
def verify(
    path: Path, given: dict[str, Any], golden: Path | None, update: bool, allow_incomplete: bool
) -> None:
    """Replay SOURCE with no simulator, and check every step against the file GOLDEN.

    SOURCE may be a scenario, which runs on its radio. Without GOLDEN, a recording is checked
    against the fingerprints that it was recorded with.
    """
    if update and golden is None:
        raise click.UsageError("--update needs the name of a golden file")
    run = verify_source(path, golden, given, update=update, allow_incomplete=allow_incomplete)
    outcome = f"wrote {golden}" if update else f"matches {golden or 'its record'}"
    if run.setup.early_end:
        outcome += ", as far as the incomplete run got"
    click.echo(f"{outcome}: {run.steps} steps, fingerprint {run.fingerprint}")
