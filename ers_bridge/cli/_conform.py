from typing import Any

import click

from ..conformance import conformance
from ..radio import RADIOS
from ._changes import with_changes


@click.command()
@click.option("--radio", required=True, metavar="NAME", help=f"One of {', '.join(RADIOS)}.")
@with_changes("Set a key of the radio, as in radio.command=./my_simulator. Repeatable.")
def conform(radio: str, changes: dict[str, Any]) -> None:
    """Check that a radio does what every radio must, such as your own simulator."""
    failed = 0
    for name, failure in conformance(changes | {"radio.model": radio}):
        click.echo(f"FAILED  {name}: {failure}" if failure else f"ok      {name}")
        failed += bool(failure)
    if failed:
        raise click.ClickException(f"the radio has failed {failed} of the checks")
