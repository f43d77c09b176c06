"""The flag --set."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from ..study import parse_yaml
from ._flags import Command


def _changes(
    context: click.Context, parameter: click.Parameter, texts: Sequence[str]
) -> dict[str, Any]:

    changes = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not (key and equals):
            raise click.BadParameter(f"{text!r} is not KEY=VALUE, as in radio.power_dbm=20")
        changes[key.strip()] = parse_yaml(value, f"the value of --set {key}")
    return changes


def with_changes(text: str) -> Callable[[Command], Command]:
    """Add --set. The command gets `changes`, which maps dotted keys to values."""
    return click.option(
        "--set", "changes", multiple=True, metavar="KEY=VALUE", callback=_changes, help=text
    )
