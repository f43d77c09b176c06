"""A bag or a trace as the source of one run."""

from collections.abc import Sequence

from ...engine import Mobility, Run, StepInput
from ...vehicles import Command
from ._source import Source


class FileMobility(Mobility):
    name = "a file"
    knows_persons = False

    def __init__(self, source: Source) -> None:
        self.source = source

    def open(self, run: Run) -> Mobility:
        self._feed = self.source.feed(
            run.packets, run.grid.slack_ns, run.packets_early_ns, knows_persons=self.knows_persons
        )
        return super().open(run)

    def step(self, time_ns: int, commands: Sequence[Command]) -> StepInput:
        return self._feed.step(time_ns, self.run.waiting)

    def close(self) -> None:
        self._feed.close()
