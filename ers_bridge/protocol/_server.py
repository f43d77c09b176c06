"""The TCP server: a thread and a session for each client."""

from __future__ import annotations

import errno
import ipaddress
import itertools
import os
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..core import BridgeError, log
from ..engine import CLIENT_LEFT, INTERRUPTED, Setup
from ._frames import TOKEN_VARIABLE, json_frame
from ._peer import Peer
from ._session import Session, State
from ._watchdog import Abandoned, Watchdog

MAX_CLIENTS = 256

_SECONDS_FOR_TOKEN = 10.0
_SECONDS_BETWEEN_CHECKS = 0.25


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


class _Client(NamedTuple):
    session: Session
    thread: threading.Thread
    watchdog: Watchdog


class Server:
    """Listens from construction on, and serves between start() and close()."""

    def __init__(self, setup: Setup) -> None:
        self._setup, settings = setup, setup.settings
        self._token = read_token(settings.token_file)
        loopback_only = not (self._token or settings.allow_no_token)
        self._listener = _listen(settings.host, settings.port, loopback_only=loopback_only)
        self.port: int = self._listener.getsockname()[1]
        self._clients: dict[socket.socket, _Client] = {}
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self) -> Server:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(self) -> None:
        for job in (self._accept, self._watch):
            threading.Thread(target=job, daemon=True).start()
        log.info("listening on %s:%d", self._setup.settings.host, self.port)

    def sessions(self) -> list[Session]:
        with self._lock:
            return [client.session for client in self._clients.values()]

    def close(self) -> None:
        """End all sessions, and wait until they have run on_finish and finished their files."""
        with self._lock:
            self._closing.set()
            clients = dict(self._clients)
        for connection in (self._listener, *clients):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        try:
            for turn in itertools.count():
                if not (
                    busy := [client for client in clients.values() if client.thread.is_alive()]
                ):
                    return
                if turn == 2:
                    log.info("waiting for the sessions to finish; Ctrl-C again abandons their work")
                for client in busy:
                    client.watchdog.check(may_give_up=False)
                busy[0].thread.join(_SECONDS_BETWEEN_CHECKS)
        except KeyboardInterrupt:
            raise BridgeError(
                "interrupted", "abandoned the sessions: their results and files are incomplete"
            ) from None

    def _has_radio(self) -> bool:
        runs = (client.session.run for client in self._clients.copy().values())
        return any(run and run.packets for run in runs)

    def _watch(self) -> None:
        while not self._closing.wait(_SECONDS_BETWEEN_CHECKS):
            for connection, client in self._clients.copy().items():
                if client.watchdog.check(may_give_up=not self._closing.is_set()):
                    self._forget(connection)

    def _forget(self, connection: socket.socket) -> None:
        with self._lock:
            self._clients.pop(connection, None)
        connection.close()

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
                    name, peer = f"client {next(numbers)}", Peer(connection)
                    session = Session(
                        self._setup,
                        peer.send,
                        name=name,
                        token=self._token,
                        check_peer=peer.check,
                        has_radio=self._has_radio,
                    )
                    thread = threading.Thread(
                        target=self._serve, args=(connection, peer, session), name=name, daemon=True
                    )
                    self._clients[connection] = _Client(
                        session, thread, Watchdog(session, peer, thread)
                    )
                    thread.start()
                    continue
            message = f"the bridge serves at most {MAX_CLIENTS} clients at once"
            with connection, suppress(OSError):
                connection.send(json_frame({"type": "ERROR", "code": "busy", "message": message}))

    def _serve(self, connection: socket.socket, peer: Peer, session: Session) -> None:
        # Only the token has a deadline. Later, a client may sit in a debugger as long as it likes.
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
            if session.state is State.CLOSED:
                peer.linger()
        except Abandoned:
            pass
        except OSError as error:
            if session.state is not State.CLOSED and not self._closing.is_set():
                log.warning("%s: the connection is lost: %s", session.name, error)
        finally:
            session.hang_up(INTERRUPTED if self._closing.is_set() else CLIENT_LEFT)
            self._forget(connection)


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
