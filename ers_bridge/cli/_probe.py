from __future__ import annotations

import itertools
import os
import time
from pathlib import Path
from typing import Any

import click

from ..core import dump_json
from ..protocol import StepClient, read_token

_IDS_LISTED = 5


@click.command()
@click.option("--host", default="127.0.0.1", help="The bridge's address.")
@click.option("--port", default=6666, type=click.IntRange(1, 65535), help="The bridge's port.")
@click.option("--steps", type=click.IntRange(1), help="Stop after this many steps.")
@click.option("--duration", type=click.FloatRange(0), help="Stop after this simulated time, in s.")
@click.option("--realtime", is_flag=True, help="Pace the steps by the wall clock.")
@click.option("--seed", type=int, help="Seed the vehicles with this, not with the bridge's seed.")
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Save the responses as JSON Lines; - prints them.",
)
@click.option("--force", is_flag=True, help="Overwrite the file of --output.")
@click.option("--wait", default=30.0, help="Seconds to wait for a bridge that is still starting.")
@click.option("--token-file", type=Path, help="Take the token from here, not ERS_BRIDGE_TOKEN.")
def probe(
    host: str,
    port: int,
    steps: int | None,
    duration: float | None,
    realtime: bool,
    seed: int | None,
    output: str | None,
    force: bool,
    wait: float,
    token_file: Path | None,
) -> None:
    """Step a bridge as a simulator would, and show what it gets.

    It runs until a replay is finished, a limit is reached or Ctrl-C is pressed.
    """
    answered = spawned = despawned = present = 0
    if output and not force and os.path.isfile(output) and os.path.getsize(output):
        raise click.ClickException(f"{output} exists, and is kept; name another, or give --force")
    token = read_token(token_file)
    with (
        StepClient(host, port, seed=seed, token=token, connect_timeout=wait) as client,
        click.open_file(output or os.devnull, "wb") as file,
    ):
        started = time.monotonic()
        try:
            for step in itertools.islice(itertools.count(), steps):
                sim_time = round(step * client.timestep, 9)
                if duration is not None and sim_time > duration:
                    break
                if realtime:
                    time.sleep(max(0.0, started + sim_time - time.monotonic()))
                response = client.step(sim_time)
                if step == 0:
                    started = time.monotonic()  # the bridge may have held it for the first snapshot
                if output is None:
                    click.echo(_line(response))
                else:
                    file.write(dump_json(response) + b"\n")
                answered += 1
                spawned += len(response["spawned"])
                despawned += len(response["despawned"])
                present = len(response["vehicles"])
                if response.get("finished"):
                    break
        except KeyboardInterrupt:
            # A request may be under way, so the bridge cannot be asked.
            summary: dict[str, Any] = {"steps": answered, "fingerprint": "in the bridge's log"}
        else:
            summary = client.finish()
    click.echo(
        f"{summary['steps']} steps: {spawned} vehicles joined, {despawned} left, {present} are"
        f" there at the end; fingerprint {summary['fingerprint']}",
        err=output is not None,
    )


def _line(response: dict[str, Any]) -> str:
    words = [f"{response['sim_time']:8.3f} s", f"{len(response['vehicles']):5} vehicles"]
    if response["stamp_ns"] is None:
        words.append("no snapshot yet")
    for first in response["vehicles"][:1]:
        words.append(f"{first['id']!r} at ({first['x']:.2f}, {first['y']:.2f})")
    for label, key in (("joined", "spawned"), ("left", "despawned")):
        if ids := response[key]:
            more = f" and {len(ids) - _IDS_LISTED} more" if len(ids) > _IDS_LISTED else ""
            words.append(f"{label}: {', '.join(map(repr, ids[:_IDS_LISTED]))}{more}")
    if response.get("finished"):
        words.append("finished")
    return "  ".join(words)
