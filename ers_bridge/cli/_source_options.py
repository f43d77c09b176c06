"""The argument and the flags of every command that reads a bag or a trace."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..core import SourceOptions

_PARAMETERS = (
    click.argument("path", metavar="SOURCE", type=click.Path(exists=True, path_type=Path)),
    click.option(
        "--topic",
        "topics",
        multiple=True,
        metavar="NAME",
        help="Read this topic of a bag, or all that fit a pattern such as '/{id}/odom'."
        " Repeatable.",
    ),
    click.option(
        "--child-frame",
        "child_frames",
        multiple=True,
        metavar="NAME",
        help="Take this TF frame, or a pattern such as '{id}/base_link', as a vehicle. Repeatable.",
    ),
    click.option("--frame", default="", metavar="NAME", help="Bring all poses into this frame."),
    click.option(
        "--origin",
        default="",
        metavar="LAT,LON[,ALT]",
        help="Where the world's zero is on the earth; the first fix if not given.",
    ),
    click.option(
        "--start-pose",
        "start_poses",
        multiple=True,
        metavar="[NAME=]X,Y[,Z],YAW",
        help="Where the zero of a vehicle's or a topic's frame is in the world. Repeatable.",
    ),
    click.option(
        "--offset",
        "offsets",
        multiple=True,
        metavar="[NAME=]FORWARD,LEFT[,UP]",
        help="Move a vehicle's or a topic's reference point by these metres. Repeatable.",
    ),
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="ROLE=NAME[:UNIT]",
        help="Say what a column of a CSV file holds, as in time=t:ms. Repeatable.",
    ),
    click.option("--start-offset", default=0.0, help="Start this many seconds into the source."),
    click.option("--duration", type=float, help="End after this many seconds."),
    click.option("--interpolate", is_flag=True, help="Blend between poses; do not hold the last."),
)


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add SOURCE and its flags to a click command, which gets them as `path` and `options`."""

    @functools.wraps(command)
    def gathered(*arguments: Any, **given: Any) -> None:
        fields = {field.name: given.pop(field.name) for field in dataclasses.fields(SourceOptions)}
        command(*arguments, options=SourceOptions(**fields), **given)

    decorated: Callable[..., None] = gathered
    for parameter in reversed(_PARAMETERS):
        decorated = parameter(decorated)
    return decorated
