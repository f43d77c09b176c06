from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any

import click

from ..bags import BagWriter
from ..core import POSE_ARRAY_TYPE, Settings, with_progress, write_poses
from ..sources.formats import open_source
from ._flags import with_settings


@click.command()
@with_settings("source")
@click.argument("bag", type=click.Path(path_type=Path))
def convert(path: Path, given: dict[str, Any], bag: Path) -> None:
    """Write a bag or a trace as a new bag of VehiclePoseArray on /vehicle_poses."""
    is_new, count = not os.path.lexists(bag), 0
    try:
        with BagWriter(bag) as writer:
            source = open_source(path, Settings(**given))
            for snapshot in with_progress(source.snapshots(), "writing", "messages"):
                # A bag's record times cannot be negative, though stamps can.
                record_ns = max(0, snapshot.stamp_ns)
                writer.write("/vehicle_poses", POSE_ARRAY_TYPE, record_ns, write_poses(snapshot))
                count += 1
    except BaseException as error:
        # Half a bag would pass for a whole one. The writer made the folder, so all in it is ours.
        if is_new and not isinstance(error, FileExistsError):
            shutil.rmtree(bag, ignore_errors=True)
        raise
    click.echo(f"wrote {count} messages, {source.duration_ns / 1e9:g} s, to {bag}")
