"""Length-prefixed frames, with no I/O."""

from __future__ import annotations

from typing import Any

import orjson

from ..core import BridgeError

PROTOCOL = 1
FEATURES = ("packed", "keepalive", "summary", "packets")
TOKEN_VARIABLE = "ERS_BRIDGE_TOKEN"

MAX_REQUEST_BYTES = 1 << 20
MAX_REPORT_BYTES = 64 << 20
MAX_RESPONSE_BYTES = 1 << 30


def framed(*parts: bytes | memoryview) -> list[bytes | memoryview]:
    """Return the parts of one frame, with its length in front."""
    return [sum(map(len, parts)).to_bytes(4, "big"), *parts]


def json_frame(message: dict[str, Any]) -> bytes:
    return b"".join(framed(orjson.dumps(message)))


def parse(body: bytes) -> dict[str, Any]:
    """Return a frame's JSON object."""
    try:
        message = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise BridgeError("bad_frame", f"a frame is not UTF-8 JSON: {error}") from None
    if not isinstance(message, dict):
        raise BridgeError("bad_frame", f"a frame must be a JSON object, not {shown(message)}")
    return message


def shown(value: object) -> str:
    """Quote a peer's value in a message, briefly."""
    if isinstance(value, (list, dict)):
        return "an array" if isinstance(value, list) else "an object"
    return orjson.dumps(value)[:60].decode(errors="ignore")


class FrameReader:
    """Cuts a stream of bytes into frames."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._buffer = bytearray()

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def next_frame(self) -> bytes | None:
        """Return the next frame's body, or None if it is not all there."""
        buffer = self._buffer
        if len(buffer) < 4:
            return None
        length = int.from_bytes(buffer[:4], "big")
        if length == 0:
            raise BridgeError("bad_frame", "a frame is empty")
        if length > self.limit:
            raise BridgeError(
                "bad_frame",
                f"a frame of {length} bytes is over the limit of {self.limit}; each must start"
                " with its length, as 4 big-endian bytes",
            )
        if len(buffer) < 4 + length:
            return None
        body = bytes(memoryview(buffer)[4 : 4 + length])
        del buffer[: 4 + length]
        return body
