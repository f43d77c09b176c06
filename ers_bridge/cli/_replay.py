from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from ..protocol import Server, read_token
from ..recording import Replay, file_observers
from ._run_options import Progress, run_options


@click.command()
@run_options
@click.option("--record", type=Path, help="Record each session, with its receptions, to this bag.")
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", default=6666, type=click.IntRange(0, 65535), help="0 takes a free port.")
@click.option("--token-file", type=Path, help="Take the token from here, not ERS_BRIDGE_TOKEN.")
@click.option("--allow-no-token", is_flag=True, help="Listen beyond loopback with no token.")
def replay(
    open_it: Callable[[], Replay],
    event_log: Path | None,
    record: Path | None,
    host: str,
    port: int,
    token_file: Path | None,
    allow_no_token: bool,
) -> None:
    """Serve a bag, a trace or a recording to simulators, as fast as they ask. It needs no ROS.

    Each client replays on its own, from the start. Ctrl-C ends it.
    """
    # A shell starts background jobs with SIGINT ignored, and a job scheduler sends SIGTERM.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        token = read_token(token_file)
        opened = open_it()
        observers = file_observers(event_log=event_log, record=record)
        observers.append(partial(Progress, opened.duration_ns))
        setup = replace(opened.setup, observers=observers)
        with Server(setup, host=host, port=port, token=token, allow_no_token=allow_no_token):
            while True:  # in short waits, since a signal may be handed to another thread
                threading.Event().wait(0.2)
