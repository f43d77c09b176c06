import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..protocol import Server
from ..recording import Progress, open_replay
from ._flags import with_settings


@click.command()
@with_settings("source", "run", "server")
def replay(path: Path, given: dict[str, Any]) -> None:
    """Serve a bag, a trace or a recording to simulators, as fast as they ask. It needs no ROS.

    Each client replays on its own, from the start. Ctrl-C ends it once the sessions have finished
    their work, and a second Ctrl-C abandons that work.
    """
    server = None
    with suppress(KeyboardInterrupt):
        opened = open_replay(path, given)
        server = Server(opened.setup.observed_by(partial(Progress, opened.duration_ns)))
        server.start()
        while True:  # in short waits, since a signal may be handed to another thread
            time.sleep(0.2)
    if server:
        server.close()
