"""Gives each step the input that it had when it was recorded."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from ..engine import RadioState, Run, StepInput, Waiting
from ..radio import Packet, Reception, Transmission
from ._recording import RecordedStep, Recording, offered


class RecordedFeed:
    """A client that asks for the recorded times gets the recorded steps, one for one."""

    def __init__(self, recording: Recording, run: Run) -> None:
        self._recording, self._run = recording, run
        self._steps = recording.steps()
        self._next = next(self._steps, None)
        self._last: RecordedStep | None = None
        self._between: deque[Transmission] | None = None

    def hears_behaviours(self) -> bool:
        return False

    def pace(
        self, radio: RadioState, receptions: Sequence[Reception], waiting: Waiting
    ) -> tuple[int, Sequence[Packet]]:
        """Give each packet that came between two steps when its recorded id is the next."""
        if self._between is None:
            self._between = deque(
                self._next.between if self._next else self._recording.sent_after_last_step()
            )
        outbox, due = self._run.outbox, list[Packet]()
        while self._between and self._between[0].packet_id <= outbox.packets.next_id + len(due):
            sent = self._between.popleft()
            outbox.air_times.recorded_ns[sent.packet_id] = sent.air_ns
            due.append(offered(sent))
        return radio.until_ns, due

    def step(self, time_ns: int, receptions: Sequence[Reception], waiting: Waiting) -> StepInput:
        self._between = None
        restarts_all, restarted, due = False, list[bytes](), list[Packet]()
        while self._next is not None and self._next.time_ns <= time_ns:
            self._last, self._next = self._next, next(self._steps, None)
            restarts_all |= self._last.given.restarts_all
            restarted += self._last.given.restarted
            due += self._last.given.packets if self._run.packets else ()
            # A client may have asked for one time twice, so each request gets one recorded step.
            if self._last.time_ns == time_ns:
                break
            waiting(f"the recording is read up to {self._last.time_ns / 1e9:g} s")
        if self._last is None:
            return StepInput(None)
        given = self._last.given
        self._run.outbox.air_times.ticks.tick_ns = self._last.tick_ns
        return replace(
            given,
            age_ns=None if given.age_ns is None else given.age_ns + time_ns - self._last.time_ns,
            restarts_all=restarts_all,
            restarted=restarted,
            finished=given.finished or time_ns > self._recording.duration_ns,
            packets=due,
        )

    def close(self, receptions: Sequence[Reception]) -> None:
        self._steps.close()
