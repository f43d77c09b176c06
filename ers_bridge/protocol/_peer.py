"""One client's socket."""

import ipaddress
import select
import socket
import time

_SECONDS_TO_LINGER = 1.0


class Peer:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def configure(self) -> None:
        set_option = self._connection.setsockopt
        set_option(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Keepalive probes end the session of a client whose link is cut, which frees the clock.
        # A client that is only paused stays, because its kernel answers them.
        set_option(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        options = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 5}
        if not ipaddress.ip_address(self._connection.getpeername()[0]).is_loopback:
            # Linux does not probe while it resends a frame, and by default resends for 15 minutes.
            options["TCP_USER_TIMEOUT"] = 30_000
        for option, value in options.items():
            if hasattr(socket, option):
                set_option(socket.IPPROTO_TCP, getattr(socket, option), value)

    def send(self, data: bytes) -> None:
        try:
            self._connection.sendall(data)
        except OSError as error:
            raise ConnectionError(str(error)) from error

    def wait(self, deadline: float) -> bool:
        """Tell whether there is something to read, by a monotonic time."""
        poll = select.poll()
        poll.register(self._connection, select.POLLIN)
        return bool(poll.poll(max(0.0, deadline - time.monotonic()) * 1000))

    def check(self) -> None:
        try:
            gone = self.wait(0.0) and not self._connection.recv(1, socket.MSG_PEEK)
        except OSError as error:
            raise ConnectionError(str(error)) from error
        if gone:
            raise ConnectionError("the client left while it was waiting for a step")

    def linger(self) -> None:
        """Read on for a moment: closing with unread data would reset, and lose the last frame."""
        self._connection.shutdown(socket.SHUT_WR)
        deadline = time.monotonic() + _SECONDS_TO_LINGER
        while (
            time.monotonic() < deadline and self.wait(deadline) and self._connection.recv(1 << 16)
        ):
            pass
