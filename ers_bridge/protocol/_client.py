"""A step client: what a simulator does, for Python programs."""

from __future__ import annotations

import socket
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ..core import BridgeError
from ._frames import MAX_RESPONSE_BYTES, FrameReader, json_frame, parse, shown
from ._responses import POSE_KEYS, read_packed
from ._server import read_token


class StepClient:
    """Connects and shakes hands. A bridge's ERROR, or a lost connection, raises BridgeError.

    `connect_timeout` is how long to try while the bridge is starting, and `timeout` how long it
    may be silent. The token defaults to the environment's ERS_BRIDGE_TOKEN.
    """

    def __init__(
        self,
        host: str = "127.0.0.1",
        port: int = 6666,
        *,
        features: Iterable[str] = ("keepalive", "summary"),
        seed: int | None = None,
        token: str | None = None,
        connect_timeout: float = 30.0,
        timeout: float | None = 60.0,
    ) -> None:
        self._socket = _connect(host, port, connect_timeout)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.settimeout(timeout)
        self._reader = FrameReader(MAX_RESPONSE_BYTES)
        self._features = list(features)
        self._ids: dict[int, str] = {}
        try:
            init = self._read("INIT")
            self.timestep: float = init["timestep"]
            ack: dict[str, Any] = {"type": "INIT_ACK", "features": self._features}
            if seed is not None:
                ack["seed"] = seed
            if init.get("auth") == "token":
                ack["token"] = read_token() if token is None else token
            self._write(ack)
        except BridgeError:
            self._socket.close()
            raise

    def __enter__(self) -> StepClient:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def step(
        self,
        sim_time: float,
        *,
        receptions: Sequence[dict[str, Any]] = (),
        unsent: Sequence[dict[str, Any]] = (),
    ) -> dict[str, Any]:
        """Return the STEP_RESPONSE. With `packed`, its `vehicles` are filled in from the poses."""
        request = {"type": "STEP_REQUEST", "sim_time": sim_time}
        self._write(request | _report(receptions, unsent))
        response = self._read("STEP_RESPONSE")
        if "packed" in self._features:
            self._ids.update((info["handle"], info["id"]) for info in response["spawn_info"])
            response["vehicles"] = [
                {"id": self._ids[handle], **dict(zip(POSE_KEYS, pose, strict=False))}
                for handle, pose in zip(*read_packed(self._read_frame()), strict=True)
            ]
        return response

    def finish(
        self, *, receptions: Sequence[dict[str, Any]] = (), unsent: Sequence[dict[str, Any]] = ()
    ) -> dict[str, Any]:
        """End the session and return the SUMMARY. It needs the feature `summary`."""
        with self:
            self._write({"type": "CLOSE"} | _report(receptions, unsent))
            return self._read("SUMMARY")

    def close(self) -> None:
        """Close the connection. For the session's summary, call finish() instead."""
        self._socket.close()

    def _write(self, message: dict[str, Any]) -> None:
        # Ignore a failed send: the read that follows gets the bridge's ERROR, or finds that it is
        # gone.
        with suppress(OSError):
            self._socket.sendall(json_frame(message))

    def _read(self, expected: str) -> dict[str, Any]:
        while (message := parse(self._read_frame())).get("type") == "WAIT":
            pass
        kind = message.get("type")
        if kind == "ERROR":
            raise BridgeError(str(message.get("code")), str(message.get("message")))
        if kind != expected:
            raise BridgeError("unexpected_frame", f"expected {expected}, but got {shown(kind)}")
        return message

    def _read_frame(self) -> bytes:
        while (body := self._reader.next_frame()) is None:
            try:
                data = self._socket.recv(1 << 18)
            except OSError as error:
                raise BridgeError("connection", f"no answer from the bridge: {error}") from None
            if not data:
                raise BridgeError("connection", "the bridge closed the connection")
            self._reader.feed(data)
        return body


def _report(
    receptions: Sequence[dict[str, Any]], unsent: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    return {"receptions": list(receptions), "unsent": list(unsent)} if receptions or unsent else {}


def _connect(host: str, port: int, patience: float) -> socket.socket:
    deadline = time.monotonic() + patience
    while True:
        try:
            connection = socket.create_connection((host, port), timeout=max(patience, 1.0))
            # While nothing listens, Linux can connect a socket to itself.
            if connection.getsockname() != connection.getpeername():
                return connection
            connection.close()
        except OSError as error:
            if time.monotonic() >= deadline or isinstance(error, socket.gaierror):
                raise BridgeError(
                    "connection", f"no bridge at {host}:{port} ({error}); is it running?"
                ) from None
        time.sleep(0.05)
