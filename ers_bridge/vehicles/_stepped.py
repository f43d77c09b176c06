"""A run with step timing: its client asks for each step, and tells what its radio did before."""

from __future__ import annotations

from collections import Counter
from typing import Any

from ..core import BridgeError
from ..radio import Outbox, RadioReport, SteppedInterface
from ._ending import COMPLETE, Ending
from ._feed import Waiting
from ._run import Run, Step


class SteppedRun(Run):
    radio: SteppedInterface

    def step(
        self,
        time_ns: int,
        report: RadioReport | None = None,
        waiting: Waiting = lambda reason: None,
    ) -> Step:
        """Run to a time that is not before the last one."""
        report = report or RadioReport()
        last_ns = time_ns if self.time_ns is None else self.time_ns
        # A nanosecond is allowed for timesteps such as 1/30 s.
        if self.packets and time_ns - last_ns > self.timestep_ns + 1:
            raise BridgeError(
                "bad_time",
                f"with packets, requests must be at most one timestep ({self.settings.timestep} s)"
                f" apart, but {last_ns / 1e9} is followed by {time_ns / 1e9}",
            )
        receptions = self.radio.receive(report, last_ns, time_ns)
        given = self._feed.step(time_ns, receptions, waiting)
        self._finished = given.finished

        world = self.world
        world.advance(time_ns, given, receptions, waiting)
        for packet in given.packets:
            # A client that joins a replay late must not get all earlier packets in one burst.
            if self.time_ns is None and packet.made_ns + self.timestep_ns < time_ns:
                self.radio.count_refused(Counter(no_simulator=1))
            else:
                self.radio.offer(packet, from_behaviour=False)
        sent = [] if given.finished else self.radio.transmit(last_ns, time_ns, world.absence)
        return self._complete(time_ns, given, report, receptions, sent)

    def close(self, report: RadioReport | None = None, ending: Ending = COMPLETE) -> None:
        """End the run. `report` is the client's last, if it sent one."""
        last_ns = self.time_ns or 0
        end_ns = last_ns + self.timestep_ns + 1
        self._close(
            ending,
            lambda: [] if report is None else self.radio.receive(report, last_ns, end_ns),
            lambda: self.radio.end(last_ns if report is None else None),
        )

    def _open_radio(self, **common: Any) -> Outbox:
        return SteppedInterface(**common)
