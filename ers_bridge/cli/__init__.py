"""The ers-bridge command."""

from __future__ import annotations

import importlib
import logging
from typing import Any

import click
from tqdm.contrib.logging import logging_redirect_tqdm

from ..core import BridgeError, log, tune_gc

__all__ = ["main"]

# Each is the function of that name in the module _NAME.
_COMMANDS = ("convert", "info", "play", "replay", "probe", "report", "verify", "where")


class _Commands(click.Group):
    """Imports only the command that is run, and turns our errors into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(
            importlib.import_module(f"._{cmd_name}", __name__), cmd_name
        )
        return command

    def invoke(self, ctx: click.Context) -> Any:
        logging.basicConfig(format="%(levelname)s: %(message)s")
        log.setLevel(logging.INFO)
        tune_gc()
        try:
            with logging_redirect_tqdm():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on it
        except (BridgeError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"show_default": True, "max_content_width": 100})
def main() -> None:
    """Put vehicles from ROS 2, bags and traces into OMNeT++."""
