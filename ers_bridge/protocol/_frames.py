"""Length-prefixed frames, with no I/O."""

from __future__ import annotations

from typing import Any

from ..core import BridgeError, dump_json, load_json

PROTOCOL = 1
FEATURES = ("packed", "keepalive", "summary", "packets", "exact")
TOKEN_VARIABLE = "ERS_BRIDGE_TOKEN"

MAX_REQUEST_BYTES = 1 << 20
MAX_REPORT_BYTES = 64 << 20
MAX_RESPONSE_BYTES = 1 << 30
# No frame of real receptions has more objects or commas. Parsing more would take gigabytes.
_MAX_OBJECTS, _MAX_COMMAS = 2_500_000, 8_000_000


def framed(*parts: bytes | memoryview) -> list[bytes | memoryview]:
    """Return the parts of one frame, with its length in front."""
    return [sum(map(len, parts)).to_bytes(4, "big"), *parts]


def json_frame(message: dict[str, Any]) -> bytes:
    return b"".join(framed(dump_json(message)))


def parse(body: bytes) -> dict[str, Any]:
    """Return a frame's JSON object."""
    try:
        message = load_json(body)
    except ValueError as error:
        raise BridgeError("bad_frame", f"a frame is not UTF-8 JSON: {error}") from None
    if not isinstance(message, dict):
        raise BridgeError("bad_frame", f"a frame must be a JSON object, not {shown(message)}")
    return message


def parse_request(body: bytes) -> dict[str, Any]:
    if len(body) > MAX_REQUEST_BYTES and (
        body.count(b"{") + body.count(b"[") > _MAX_OBJECTS or body.count(b",") > _MAX_COMMAS
    ):
        raise BridgeError(
            "bad_frame",
            f"a frame has more than {_MAX_OBJECTS:,} objects and arrays, or {_MAX_COMMAS:,} commas",
        )
    return parse(body)


def shown(value: object) -> str:
    """Quote a peer's value in a message, briefly."""
    if isinstance(value, (list, dict)):
        return "an array" if isinstance(value, list) else "an object"
    return dump_json(value)[:60].decode(errors="ignore")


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
