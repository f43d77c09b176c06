"""How a session's time relates to the ROS clock: the modes `latest` and `follow`."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from ...core import BridgeError, Counters, log
from ...engine import RadioState, Run, StepInput, Waiting
from ...radio import Packet, Reception
from ._packet_queue import PacketQueue
from ._slots import Slots
from ._view import View

_POLL_SECONDS = 0.05
_SECONDS_BEFORE_LOGGING_A_WAIT = 5.0
_LOOK_NS = 500_000  # while packets are in flight, the radio is asked this often
_LATE_NS = 100_000_000
_FAR_AHEAD_NS = 2_000_000_000


class LiveFeed:
    """What the time modes have in common."""

    def __init__(self, slots: Slots, queue: PacketQueue, run: Run) -> None:
        self._slots = slots
        self._queue = queue
        self._view = View(slots)
        self._clock = slots.clock
        # The node's parameters. A scenario's run has settings of its own, which lack them.
        self._settings = slots.settings
        self._name = run.name
        self._counters = Counters(run.name)
        self._holds_packets = run.packets
        self._ticks = run.outbox.air_times.ticks
        self._first_ns: int | None = None
        if run.packets:
            queue.hold(run.outbox.counts)
        else:
            queue.onlookers.add(run.name)

    def close(self, receptions: Sequence[Reception]) -> None:
        self._queue.onlookers.discard(self._name)
        if self._holds_packets:
            try:
                self._deliver(receptions)
            finally:
                self._queue.release()

    def hears_behaviours(self) -> bool:
        return self._queue.is_heard()

    def _deliver(self, receptions: Sequence[Reception]) -> None:
        if receptions:
            self._queue.deliver(self._clock.read()[0] or 0, receptions)

    def _wait(self, lacking: Callable[[], str], waiting: Waiting) -> None:
        """Wait until `lacking` returns no reason, and tell the client each reason."""
        log_at = time.monotonic() + _SECONDS_BEFORE_LOGGING_A_WAIT
        while reason := self._slots.wait(lacking, self._patience()):
            waiting(reason)
            if time.monotonic() > log_at:
                log_at = float("inf")
                log.info("%s: waiting: %s", self._name, reason)

    def _patience(self) -> float:
        return _POLL_SECONDS

    def _lacking_data(self) -> str:
        stamps = self._slots.stamps() if self._settings.wait_for_data else {}
        silent = [topic for topic, stamp in stamps.items() if stamp is None]
        return f"no snapshot yet on {', '.join(silent)}" if silent else ""

    def _input(
        self, time_ns: int, ros_ns: int | None, *, lag_ns: int | None = None, pace: float = 1.0
    ) -> StepInput:
        """Read the slots for a step at `ros_ns`. `pace` is simulated time over ROS time."""
        snapshot = self._view.read(ros_ns)
        if names := self._view.restarted_sources:
            listed = f"{names[0]} and {len(names) - 1} more" if len(names) > 1 else names[0]
            log.info("%s: time jumped back on %s, so the vehicles start afresh", self._name, listed)
        packets = self._packets(time_ns, ros_ns, pace)
        age_ns = None if snapshot is None or ros_ns is None else ros_ns - snapshot.stamp_ns
        return StepInput(snapshot, age_ns, lag_ns, packets=packets, restarted=self._view.restarted)

    def _packets(self, time_ns: int, ros_ns: int | None, pace: float = 1.0) -> list[Packet]:
        """Take the packets made by `ros_ns`, which is the simulated time `time_ns`."""
        if not self._holds_packets or ros_ns is None:
            return []
        # In lockstep our clock moves by steps, and the nodes' clock may tick more finely.
        if self._settings.time_mode != "lockstep":
            self._ticks.tick_ns = self._clock.tick_ns
        return [
            one._replace(made_ns=max(0, time_ns - round(max(0, ros_ns - one.made_ns) * pace)))
            for one in self._queue.take(ros_ns)
        ]


class LatestFeed(LiveFeed):
    """Answers at once."""

    _last: tuple[int, int] | None = None  # simulated time and progress at the last step
    _base: tuple[int, int, int] | None = None  # the same, and the stamp, at the first snapshot

    def step(self, time_ns: int, receptions: Sequence[Reception], waiting: Waiting) -> StepInput:
        self._deliver(receptions)
        if self._last is None:
            self._wait(self._lacking_data, waiting)
        ros_ns, progress_ns = self._clock.read()
        last_ns, last_progress_ns = self._last or (time_ns, progress_ns)
        self._last = (time_ns, progress_ns)
        # If the step took longer than it simulates, scale its packets' times to fit inside it.
        pace = min(1.0, (time_ns - last_ns) / max(1, progress_ns - last_progress_ns))
        given = self._input(time_ns, ros_ns, pace=pace)

        stamp_ns = 0 if given.snapshot is None else given.snapshot.stamp_ns
        if self._base is None or self._view.restarted_sources or (stamp_ns and not self._base[2]):
            self._base = (time_ns, progress_ns, stamp_ns)
        data_ns = max(progress_ns - self._base[1], stamp_ns - self._base[2])
        if (ahead_ns := time_ns - self._base[0] - data_ns) > _FAR_AHEAD_NS:
            self._counters.add(
                "step_ahead",
                f"the simulator is {ahead_ns / 1e9:.1f} s ahead of the data, so its vehicles move"
                " too slowly. Pace it in real time, or set time_mode to follow or lockstep",
            )
        return given


class FollowFeed(LiveFeed):
    """Answers when the ROS clock has moved on as far as the simulated time has.

    With exact timing it serves `latest` too, and keeps the radio in pace between the steps.
    """

    _origin_ns = 0  # the clock's progress at simulated time 0
    _due_ns = 0

    def step(self, time_ns: int, receptions: Sequence[Reception], waiting: Waiting) -> StepInput:
        self._deliver(receptions)
        if self._first_ns is None:
            self._wait(lambda: self._lacking_clock() or self._lacking_data(), waiting)
            self._first_ns = time_ns
            self._origin_ns = self._clock.read()[1] - time_ns
        self._due_ns = self._origin_ns + time_ns
        self._wait(self._lacking_time, waiting)

        ros_ns, progress_ns = self._clock.read()
        lag_ns = progress_ns - self._due_ns
        if lag_ns < 0:  # the clock has ended before this step
            return replace(self._input(time_ns, ros_ns), finished=True)
        max_lag = self._settings.max_lag if self._settings.time_mode == "follow" else 0
        if lag_ns > (max_lag or 1.0) * 1e9:
            message = (
                f"at {time_ns / 1e9} s the simulator is {lag_ns / 1e9:.3f} s behind the ROS clock,"
                " so it would get poses from its future"
            )
            if max_lag:
                raise BridgeError(
                    "lagging",
                    f"{message}. Use time_mode lockstep, or `ers-bridge replay`; or raise max_lag"
                    f" ({max_lag} s), or waive it with 0",
                )
            self._counters.add("lagging_step", message)
        return self._input(time_ns, (ros_ns or 0) - lag_ns, lag_ns=lag_ns)

    def pace(
        self, radio: RadioState, receptions: Sequence[Reception], waiting: Waiting
    ) -> tuple[int, Sequence[Packet]]:
        """Wait until a packet comes, or until the radio may have something to tell."""
        self._deliver(receptions)
        if receptions and (late_ns := self._now_ns() - receptions[0].arrived_ns) > _LATE_NS:
            self._counters.add(
                "late_reception",
                f"the radio has fallen behind the ROS clock: a reception is published"
                f" {late_ns / 1e9:.3f} s late. Send less, or use time_mode lockstep",
            )
        next_ns = radio.time_ns + _LOOK_NS if radio.in_flight else radio.until_ns
        self._due_ns = self._origin_ns + min(next_ns, radio.until_ns)
        self._wait(lambda: "" if self._queue.has_due() else self._lacking_time(), waiting)
        ros_ns, progress_ns = self._clock.read()
        now_ns = progress_ns - self._origin_ns
        until_ns = radio.until_ns if self._slots.has_ended else max(now_ns, radio.time_ns + 1)
        return min(until_ns, radio.until_ns), self._packets(now_ns, ros_ns)

    def _now_ns(self) -> int:
        return self._clock.read()[1] - self._origin_ns

    def _lacking_clock(self) -> str:
        return "nothing on /clock yet" if self._clock.read()[0] is None else ""

    def _lacking_time(self) -> str:
        left_ns = self._due_ns - self._clock.read()[1]
        if left_ns <= 0 or self._slots.has_ended:
            return ""
        return f"the ROS clock has {left_ns / 1e9:.3g} s to go"

    def _patience(self) -> float:
        if self._clock.simulated or self._first_ns is None:
            return _POLL_SECONDS
        return min(_POLL_SECONDS, (self._due_ns - self._clock.read()[1]) / 1e9)
