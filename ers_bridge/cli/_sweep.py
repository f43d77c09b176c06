import time
from pathlib import Path
from typing import Any

import click

from ..sweep import check_sweep, plan_sweep, run_sweep
from ._changes import with_changes


@click.command()
@click.argument("scenario", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--output", "-o", type=click.Path(path_type=Path), metavar="DIR", help="The folder for all."
)
@with_changes("Set a key, as in duration_s=5, or sweep one, as in sweep.seed=[1,2]. Repeatable.")
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 4096),
    metavar="N",
    help="Do so many runs at once on this machine.  [default: one for each core]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
@click.option(
    "--time-limit",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="A run that takes longer fails.",
)
@with_changes("Give differences from this value of a swept key. Repeatable.", "baseline")
@click.option("--dry-run", is_flag=True, show_default=False, help="Only check and list the runs.")
def sweep(
    scenario: Path,
    output: Path | None,
    changes: dict[str, Any],
    jobs: int | None,
    scheduler: str | None,
    time_limit: float | None,
    baseline: dict[str, Any],
    dry_run: bool,
) -> None:
    """Run every combination under a scenario's `sweep`, and compare them over the seeds.

    The same command goes on after any interruption, and does only the runs that are missing.
    """
    if not (output or dry_run):
        raise click.UsageError("Missing option '--output' / '-o'.")
    if jobs and scheduler:
        raise click.UsageError("-j is for this machine; a scheduler's workers have their own.")
    started, plan = time.monotonic(), plan_sweep(scenario, changes, baseline)
    if dry_run or not output:
        check_sweep(plan)
        for _, values, _ in plan.runs():
            click.echo(" ".join(f"{key}={value}" for key, value in values.items()) or "one run")
        return
    try:
        results = run_sweep(plan, output, jobs, scheduler, time_limit)
    except KeyboardInterrupt:
        raise click.ClickException("stopped; the same command does the missing runs") from None
    click.echo(repr(results))
    report = click.format_filename(output / "report.html")
    click.echo(f"wrote {report} and its tables in {time.monotonic() - started:.1f} s")
    if results.failed:
        raise click.ClickException(f"{results.failed} of the runs have failed; runs.csv says why")
