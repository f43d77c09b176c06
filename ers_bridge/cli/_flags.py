"""Makes the flags of a command from the table of settings."""

import functools
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ..core import BridgeError, Setting, settings_in

Command = Callable[..., None]


def with_settings(
    *groups: str, but: Sequence[str] = (), several: bool = False
) -> Callable[[Command], Command]:
    """Add SOURCE and the flags of these groups. The command gets them as `path` and `given`.

    `given` has only the settings that the user gave, since a recording brings its own defaults.
    With `several`, `path` is a tuple of one or more.
    """
    rows = [row for row in settings_in(*groups) if row.name not in but]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**values: Any) -> None:
            source = click.get_current_context().get_parameter_source
            found = {row.name: values.pop(row.name) for row in rows}
            given = {name: found[name] for name in found if source(name) != ParameterSource.DEFAULT}
            if "behaviours" in given or ":" in given.get("format", ""):
                sys.path.append(os.getcwd())
            command(given=given, **values)

        decorated: Command = gathered
        for row in reversed(rows):
            decorated = _flag(row)(decorated)
        path = click.Path(exists=True, path_type=Path)
        count, name = (-1, "SOURCE...") if several else (1, "SOURCE")
        return click.argument("path", metavar=name, type=path, nargs=count, required=True)(
            decorated
        )

    return decorate


def _flag(row: Setting) -> Callable[[Command], Command]:
    if row.shape:  # on, off, or with neither flag automatic
        both = f"{row.option}/--no-{row.option[2:]}"
        return click.option(both, row.name, default=None, help=row.help, show_default=False)
    if row.kind is bool:
        return click.option(row.option, row.name, is_flag=True, help=row.help, show_default=False)

    def check(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
        try:
            return row.checked(value)
        except BridgeError as error:
            raise click.BadParameter(str(error).partition(f" {row.name} ")[2]) from None

    default = f"  [default: {row.default}]" if row.default else ""
    return click.option(
        row.option,
        row.name,
        type=int if row.kind is int else str,
        multiple=row.kind is list,
        callback=check,
        metavar=row.metavar or row.unit.upper() or None,
        help=row.help + (" Repeatable." if row.kind is list else default),
    )
