"""Why a run ended."""

from __future__ import annotations

from typing import NamedTuple

from ..core import BridgeError


class Ending(NamedTuple):
    """`reason` is that of one of the endings below, or the code of the error that ended the run."""

    reason: str
    message: str

    @classmethod
    def of(cls, error: BridgeError) -> Ending:
        """Of a traceback, the first and the last line are kept."""
        first, *rest = error.message.encode(errors="backslashreplace").decode().split("\n")
        return cls(error.code, " ".join([first, *rest[-1:]]))

    def __str__(self) -> str:
        return f"the run is incomplete ({self.reason}): {self.message}"


COMPLETE = Ending("complete", "the client closed the session, or the source ended")
CLIENT_LEFT = Ending("client_left", "the client left without CLOSE, as one does that is killed")
INTERRUPTED = Ending("interrupted", "the bridge was stopped while the session ran")
CUT_OFF = Ending("cut_off", "the recording is cut off: the bridge was killed, or its disk was full")
