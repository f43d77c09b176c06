"""The TCP server: a thread and a session for each client."""

from __future__ import annotations

import errno
import ipaddress
import itertools
import os
import select
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

from ..core import BridgeError, log
from ..vehicles import Setup
from ._frames import TOKEN_VARIABLE, json_frame
from ._session import Session, State

MAX_CLIENTS = 256

_SECONDS_FOR_TOKEN = 10.0
_SECONDS_TO_LINGER = 1.0
_SECONDS_TO_STOP = 0.7


def read_token(token_file: str | Path | None = None) -> str:
    """Return the token from the file or else the environment. It is empty if there is none."""
    if not token_file:
        return os.environ.get(TOKEN_VARIABLE, "").strip()
    try:
        token = Path(token_file).read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise BridgeError("unauthorized", f"cannot read the token file: {error}") from None
    except UnicodeDecodeError:
        raise BridgeError("unauthorized", f"the token file {token_file} is not UTF-8") from None
    if not token:
        raise BridgeError("unauthorized", f"the token file {token_file} is empty")
    return token


class Server:
    """Listens from construction on, and serves between start() and close()."""

    def __init__(
        self,
        setup: Setup,
        *,
        host: str = "127.0.0.1",
        port: int = 6666,
        token: str = "",
        allow_no_token: bool = False,
    ) -> None:
        self._setup = setup
        self._token = token
        self._listener = _listen(host, port, loopback_only=not (token or allow_no_token))
        self.port: int = self._listener.getsockname()[1]
        self._host = host
        self._clients: dict[socket.socket, threading.Thread] = {}
        self._sessions: set[Session] = set()
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self) -> Server:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(self) -> None:
        threading.Thread(target=self._accept, name="accept", daemon=True).start()
        log.info("listening on %s:%d", self._host, self.port)

    def sessions(self) -> list[Session]:
        with self._lock:
            return list(self._sessions)

    def close(self) -> None:
        """End all sessions. It waits briefly for them, so that they finish their files."""
        with self._lock:
            self._closing.set()
            clients = dict(self._clients)
        for connection in (self._listener, *clients):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for thread in clients.values():
            thread.join(max(0.0, deadline - time.monotonic()))

    def _accept(self) -> None:
        numbers = itertools.count(1)
        while not self._closing.is_set():
            try:
                connection, _ = self._listener.accept()
            except OSError as error:
                if not self._closing.wait(0.5):
                    log.warning("cannot accept a client: %s", error)
                continue
            with self._lock:
                if len(self._clients) < MAX_CLIENTS and not self._closing.is_set():
                    name = f"client {next(numbers)}"
                    self._clients[connection] = thread = threading.Thread(
                        target=self._serve, args=(connection, name), name=name, daemon=True
                    )
                    thread.start()
                    continue
            message = f"the bridge serves at most {MAX_CLIENTS} clients at once"
            with connection, suppress(OSError):
                connection.send(json_frame({"type": "ERROR", "code": "busy", "message": message}))

    def _serve(self, connection: socket.socket, name: str) -> None:
        peer = _Peer(connection)
        session = Session(
            self._setup, peer.send, name=name, token=self._token, check_peer=peer.check
        )
        with self._lock:
            self._sessions.add(session)
        # Only a stranger is hurried. A simulator may sit in a debugger for as long as it likes.
        deadline = time.monotonic() + _SECONDS_FOR_TOKEN
        try:
            peer.configure()
            session.greet()
            while session.state is not State.CLOSED:
                if self._token and session.state is State.GREETED and not peer.wait(deadline):
                    session.fail(BridgeError("unauthorized", "no token arrived in time"))
                elif data := connection.recv(1 << 16):
                    session.receive(data)
                else:
                    break
            session.hang_up()
            peer.linger()
        except OSError as error:
            if session.state is not State.CLOSED and not self._closing.is_set():
                log.warning("%s: the connection is lost: %s", name, error)
        finally:
            session.hang_up()
            with self._lock:
                del self._clients[connection]
                self._sessions.remove(session)
            connection.close()


class _Peer:
    """One client's socket."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def configure(self) -> None:
        set_option = self._connection.setsockopt
        set_option(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # A cut link must not hold the clock for ever. A paused client's kernel answers the probes.
        set_option(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        options = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 5}
        if not ipaddress.ip_address(self._connection.getpeername()[0]).is_loopback:
            # No probes go out while a frame is unacknowledged, and resending lasts 15 minutes.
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


def _listen(host: str, port: int, *, loopback_only: bool) -> socket.socket:
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        if loopback_only and not ipaddress.ip_address(address[0]).is_loopback:
            raise BridgeError(
                "unauthorized",
                f"listening on {host} needs a shared token. Put one in {TOKEN_VARIABLE} or a token"
                " file, or waive it with the parameter allow_no_token or the flag --allow-no-token",
            )
        return socket.create_server(address, family=family, backlog=MAX_CLIENTS)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            reason = "the port is in use. Stop the other program, or choose another port"
        else:
            reason = error.strerror or str(error)
        raise BridgeError("busy", f"cannot listen on {host}:{port}: {reason}") from None
