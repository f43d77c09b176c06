"""The flags and the progress bar of the commands that run the model on a file."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from ..core import SourceOptions
from ..radio import Reception
from ..recording import open_replay
from ..vehicles import Observer, Run, Step
from ._source_options import source_options


def _seconds(text: str) -> float:
    try:
        return float(Fraction(text))
    except (ArithmeticError, ValueError):
        raise ValueError(f"{text!r} is no number, nor a fraction such as 1/30") from None


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add SOURCE and the run's flags to a click command, which gets a function `open_it`."""

    @source_options
    @click.option(
        "--timestep", type=_seconds, metavar="SECONDS", help="Such as 0.05 or 1/30.  [default: 0.1]"
    )
    @click.option("--seed", type=int, help="The seed, unless a client sends one.  [default: 0]")
    @click.option(
        "--behaviour",
        "behaviours",
        multiple=True,
        metavar="MODULE:CLASS",
        help="Give every vehicle this behaviour. Repeatable.",
    )
    @click.option("--event-log", type=Path, help="Write the events that ran here, as JSON Lines.")
    @functools.wraps(command)
    def gathered(path: Path, options: SourceOptions, **given: Any) -> None:
        settings = {name: given.pop(name) for name in ("timestep", "seed", "behaviours")}
        if settings["behaviours"]:
            sys.path.append(os.getcwd())
        command(functools.partial(open_replay, path, options, **settings), **given)

    return gathered


class Progress(Observer):
    """Shows a bar for each run, on a terminal only."""

    def __init__(self, duration_ns: int, run: Run) -> None:
        self._duration = duration_ns / 1e9
        self._bar = tqdm(
            desc=run.name,
            total=self._duration,
            bar_format="{l_bar}{bar}| {n:.1f} of {total:.1f} s [{elapsed}<{remaining}]",
            leave=False,
            disable=None if duration_ns else True,
        )

    def on_step(self, step: Step) -> None:
        self._bar.update(min(step.time_ns / 1e9, self._duration) - self._bar.n)

    def close(self, receptions: Sequence[Reception]) -> None:
        self._bar.close()
