"""The flag --set."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from ..scenario import parse_yaml
from ._flags import Command


def _changes(
    context: click.Context, parameter: click.Parameter, texts: Sequence[str]
) -> dict[str, Any]:
    changes = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not (key and equals):
            raise click.BadParameter(f"{text!r} is not KEY=VALUE, as in radio.power_dbm=20")
        changes[key.strip()] = parse_yaml(value, f"the value of {key}")
    return changes


def with_changes(text: str, name: str = "changes") -> Callable[[Command], Command]:
    """Add --set, or a flag of that name. The command gets a map of dotted keys to values."""
    flag = "--set" if name == "changes" else f"--{name}"
    return click.option(
        flag, name, multiple=True, metavar="KEY=VALUE", callback=_changes, help=text
    )
