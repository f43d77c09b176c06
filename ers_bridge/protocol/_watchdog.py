"""Notices a behaviour that does not return, since its own thread cannot."""

import ctypes
import sys
import threading
import time

from ..core import BridgeError, log
from ..engine import Ending, describe_hook
from ._peer import Peer
from ._session import Session, State

SECONDS_FOR_A_HOOK = 5.0


class Abandoned(BaseException):
    """Raised in the thread of a session that was given up, to stop the hook that it is in."""


class Watchdog:
    """Watches one session from another thread."""

    def __init__(self, session: Session, peer: Peer, thread: threading.Thread) -> None:
        self._session = session
        self._peer = peer
        self._thread = thread
        self._running: object = None
        self._since = 0.0
        self._problem = ""

    def check(self, *, may_give_up: bool) -> bool:
        """Log a stuck hook once. If its client has gone too, end the session and return True."""
        session, ident = self._session, self._thread.ident or 0
        running = session.run.scheduler.running if session.run else None
        if running is None or running is not self._running or session.run is None:
            self._running, self._since, self._problem = running, time.monotonic(), ""
            return False
        if time.monotonic() - self._since < SECONDS_FOR_A_HOOK:
            return False
        if not self._problem and (frame := sys._current_frames().get(ident)):
            self._problem = describe_hook(session.run.world, running, frame)
            log.warning("%s: after %g s, %s", session.name, SECONDS_FOR_A_HOOK, self._problem)
        # A closed session is in on_finish. It holds nothing, and may take as long as it needs.
        if not may_give_up or session.state is State.CLOSED:
            return False
        try:
            self._peer.check()
        except OSError:
            session.hang_up(Ending.of(BridgeError("behaviour", self._problem)))
            # This stops Python code at once, and a blocking call when that returns.
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(ident), ctypes.py_object(Abandoned)
            )
            return True
        return False
