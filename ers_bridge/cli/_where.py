from __future__ import annotations

import click

from ..core import share_folder


@click.command()
def where() -> None:
    """Print the folder of the OMNeT++ sources, NED files and examples."""
    click.echo(share_folder("omnetpp"))
