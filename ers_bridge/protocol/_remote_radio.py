"""The bridge's side of `exact` for a simulator that it has started, and so drives itself."""

from __future__ import annotations

import hmac
import socket
from collections.abc import Callable, Mapping
from typing import Any

from ..core import BridgeError, Table
from ..engine import Step
from ..radio import Outcomes, Timing, Turn
from ._frames import FEATURES, MAX_REPORT_BYTES, PROTOCOL, FrameReader, json_frame, parse
from ._requests import read_features
from ._turns import Frame, read_frame, read_outcomes, read_timing, read_turn_time, write_turn


class RemoteRadio:
    """Raises ConnectionError when the simulator is gone."""

    def __init__(
        self,
        connection: socket.socket,
        timestep: float,
        timing: Timing,
        token: str,
        signals: Callable[[Frame], Table] | None = None,
    ) -> None:
        self._connection = connection
        self._signals = signals
        self._reader = FrameReader(MAX_REPORT_BYTES)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        offered = [*FEATURES, "signals"] if signals else FEATURES
        init = {"type": "INIT", "timestep": timestep, "protocol": PROTOCOL, "features": offered}
        connection.sendall(json_frame(init | {"auth": "token"}))
        answer = self._receive("INIT_ACK")
        if not hmac.compare_digest(str(answer.get("token")).encode(), token.encode()):
            raise BridgeError("unauthorized", "another program than our simulator has connected")
        taken = answer.get("features")
        if signals and isinstance(taken, list) and "signals" in taken:
            taken.remove("signals")
        features = read_features(answer)
        if "exact" not in features or read_timing(answer, timestep)[:2] != timing[:2]:
            raise BridgeError(
                "radio",
                "the manager's `exact`, `stackDelay` and `edgeSpread` must stay as we set them",
            )
        self._packed = "packed" in features
        self._receive("TURN")

    def run(self, step: Step | None, turn: Turn) -> tuple[int, Outcomes]:
        self._connection.sendall(write_turn(step, turn, end=False, packed=self._packed))
        message = self._receive("TURN")
        return read_turn_time(message), read_outcomes(message)

    def finish(self, step: Step | None, turn: Turn) -> Outcomes:
        self._connection.sendall(write_turn(step, turn, end=True, packed=self._packed))
        return read_outcomes(self._receive("CLOSE"))

    def send_summary(self, summary: Mapping[str, Any]) -> None:
        self._connection.sendall(json_frame({"type": "SUMMARY", **summary}))

    def _receive(self, kind: str) -> dict[str, Any]:
        while (message := self._next_message()).get("type") == "FRAME" and self._signals:
            signals = self._signals(read_frame(message))
            self._connection.sendall(json_frame({"type": "SIGNALS", "signals": signals.tobytes()}))
        if message.get("type") != kind:
            raise BridgeError(
                "radio", "the simulator has ended before the run; has it a time limit?"
            )
        return message

    def _next_message(self) -> dict[str, Any]:
        while (body := self._reader.next_frame()) is None:
            if not (data := self._connection.recv(1 << 18)):
                raise ConnectionError("the simulator has closed the connection")
            self._reader.feed(data)
        return parse(body)
