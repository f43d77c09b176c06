"""The bridge's side of one connection, with no I/O."""

from __future__ import annotations

import hmac
import time
from collections import deque
from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from ..core import BridgeError, log
from ..engine import CLIENT_LEFT, COMPLETE, Ending, Run, Setup
from ..radio import RadioReport, packet_warnings
from . import _requests
from ._frames import (
    FEATURES,
    MAX_REPORT_BYTES,
    MAX_REQUEST_BYTES,
    PROTOCOL,
    TOKEN_VARIABLE,
    FrameReader,
    json_frame,
    parse_request,
    shown,
)
from ._responses import write_response
from ._step_timing import StepTiming
from ._turns import read_outcomes, read_timing, read_turn_time, write_turn

_SECONDS_BETWEEN_WAITS = 0.2


class State(Enum):
    GREETED = auto()
    STEPPING = auto()
    TAKING_TURNS = auto()
    CLOSED = auto()


class Session:
    """Takes a client's bytes and gives the bridge's to `send`.

    `check_peer` is called during long waits, and raises OSError if the client is gone. `has_radio`
    tells whether any client of the bridge has taken the packets.
    """

    def __init__(
        self,
        setup: Setup,
        send: Callable[[bytes], None],
        *,
        name: str = "client",
        token: str = "",
        check_peer: Callable[[], None] = lambda: None,
        has_radio: Callable[[], bool] = lambda: False,
    ) -> None:
        self.name = name
        self.state = State.GREETED
        self.run: Run | None = None
        self.has_asked = False  # for a step
        self.latencies: deque[float] = deque(maxlen=100)  # seconds from request to response
        self._setup = setup
        self._step_timing: StepTiming | None = None
        self._send = send
        self._token = token
        self._check_peer, self._has_radio = check_peer, has_radio
        self._reader = FrameReader(MAX_REQUEST_BYTES)
        self._features: frozenset[str] = frozenset()
        self._sim_time = 0.0
        self._last_sent = 0.0

    def greet(self) -> None:
        init = {
            "type": "INIT",
            "timestep": self._setup.settings.timestep,
            "protocol": PROTOCOL,
            "features": [name for name in FEATURES if name != "exact" or self._setup.offers_exact],
        }
        self._send(json_frame(init | {"auth": "token"} if self._token else init))

    def receive(self, data: bytes) -> None:
        """Answer the frames that these bytes complete. After an ERROR the state is CLOSED."""
        self._reader.feed(data)
        try:
            while self.state is not State.CLOSED and (body := self._reader.next_frame()):
                message = parse_request(body)
                kind = message.get("type")
                allowed = _HANDLERS[self.state]
                if not isinstance(kind, str) or kind not in allowed:
                    raise BridgeError(
                        "unexpected_frame",
                        f"expected {next(iter(allowed))}, but got a frame of type {shown(kind)}",
                    )
                allowed[kind](self, message)
        except BridgeError as error:
            self.fail(error)
        except ConnectionError:
            raise
        except Exception as error:
            log.exception("%s: internal error", self.name)
            self.fail(BridgeError("internal", f"{type(error).__name__}: {error}"))

    def fail(self, error: BridgeError) -> None:
        """End the session with an ERROR."""
        log.error("%s: %s: %s", self.name, error.code, error.message)
        self.hang_up(Ending.of(error))
        # A traceback can hold anything, half a surrogate pair too.
        message = error.message.encode(errors="backslashreplace").decode()
        self._send(json_frame({"type": "ERROR", "code": error.code, "message": message}))

    def hang_up(self, ending: Ending = CLIENT_LEFT) -> None:
        """End the session with no further frame."""
        try:
            self._end(None, ending)
        except BridgeError as error:
            log.error("%s: %s: %s", self.name, error.code, error.message)

    def _on_init_ack(self, message: dict[str, Any]) -> None:
        given = message.get("token")
        if self._token and not (
            isinstance(given, str) and hmac.compare_digest(given.encode(), self._token.encode())
        ):
            raise BridgeError(
                "unauthorized",
                f"the token is missing or wrong; give the client the bridge's in {TOKEN_VARIABLE}",
            )
        self._features = _requests.read_features(message)
        packets = "packets" in self._features
        if packets:
            self._reader.limit = MAX_REPORT_BYTES
        seed, label = _requests.read_seed(message), _requests.read_label(message)
        if "exact" not in self._features:
            self._step_timing = StepTiming(
                self._setup, name=self.name, seed=seed, packets=packets, label=label
            )
            self.run, self.state = self._step_timing.run, State.STEPPING
        elif packets:
            timing = read_timing(message, self._setup.settings.timestep)
            self.run = Run(self._setup, timing, name=self.name, seed=seed, label=label)
            self.state = State.TAKING_TURNS
        else:
            raise BridgeError("unknown_feature", 'the feature "exact" needs "packets" too')
        self.run.waiting = self._waiting
        features = ", ".join(sorted(self._features)) or "none"
        log.info("%s: started with seed %d, features: %s", self.name, self.run.seed, features)

    def _on_step_request(self, message: dict[str, Any]) -> None:
        assert self._step_timing
        self._last_sent = started = time.monotonic()
        self.has_asked = True
        self._sim_time = _requests.read_sim_time(message, self._sim_time)
        time_ns = _requests.to_nanoseconds(self._sim_time, self._setup.settings.timestep)
        step = self._step_timing.step(time_ns, self._report(message))
        sent = self._step_timing.sent if "packets" in self._features else None
        self._send(write_response(step, self._sim_time, sent, packed="packed" in self._features))
        self.latencies.append(time.monotonic() - started)

    def _on_turn(self, message: dict[str, Any]) -> None:
        run = self.run
        assert run
        self._last_sent = started = time.monotonic()
        self.has_asked = True
        if step := run.report(read_turn_time(message), read_outcomes(message)):
            self.latencies.append(time.monotonic() - started)
        turn, packed = run.grant(), "packed" in self._features
        self._send(write_turn(step, turn or run.last_turn(), end=not turn, packed=packed))

    def _on_close(self, message: dict[str, Any]) -> None:
        assert self.run is not None
        if "summary" not in self._features:
            raise BridgeError("unexpected_frame", 'CLOSE needs the feature "summary" in INIT_ACK')
        if self.run.is_exact:
            self.run.check(outcomes := read_outcomes(message))
            self.run.drain(outcomes)
            self._end(None, COMPLETE)
        else:
            self._end(self._report(message), COMPLETE)
        self._send(json_frame({"type": "SUMMARY", **self.run.summary()}))

    def _report(self, message: dict[str, Any]) -> RadioReport:
        return _requests.read_report(message) if "packets" in self._features else RadioReport()

    def _waiting(self, reason: str) -> None:
        self._check_peer()
        since = time.monotonic() - self._last_sent
        if "keepalive" in self._features and since >= _SECONDS_BETWEEN_WAITS:
            self._last_sent += since
            self._send(json_frame({"type": "WAIT", "reason": reason}))

    def _end(self, report: RadioReport | None, ending: Ending) -> None:
        was_open, self.state = self.state is not State.CLOSED, State.CLOSED
        if was_open and self.run is not None:
            if self._step_timing:
                self._step_timing.close(report, ending)
            else:
                self.run.close(ending=ending)
            log.info("%s: ended after %s", self.name, self.run.describe())
            if self.run.ending != COMPLETE and "summary" in self._features:
                log.warning("%s: %s", self.name, self.run.ending)
            if self.run.packets or not self._has_radio():  # an onlooker is meant to send nothing
                for warning in packet_warnings(self.run.outbox.counts.summary()):
                    log.warning("%s: %s", self.name, warning)


# The frames that a client may send in each state, the usual one first.
_HANDLERS: dict[State, dict[str, Callable[[Session, dict[str, Any]], None]]] = {
    State.GREETED: {"INIT_ACK": Session._on_init_ack},
    State.STEPPING: {"STEP_REQUEST": Session._on_step_request, "CLOSE": Session._on_close},
    State.TAKING_TURNS: {"TURN": Session._on_turn, "CLOSE": Session._on_close},
}
