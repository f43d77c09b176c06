"""A simulator's process that ends with us, and whose errors become ours."""

from __future__ import annotations

import re
import secrets
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core import BridgeError, bound_to_parent
from ..protocol import TOKEN_VARIABLE

PORT_VARIABLE = "ERS_BRIDGE_PORT"

_SECONDS_TO_END = 10


class SimulatorProcess:
    """It runs in the folder of `log`, writes its output there, and connects over loopback.

    It finds the port in PORT_VARIABLE, and in place of each {port} in its command.
    """

    def __init__(
        self, name: str, command: Sequence[str], log: Path, environment: Mapping[str, str]
    ) -> None:
        self.token = secrets.token_hex()
        self._name, self._log = name, log
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._connection: socket.socket | None = None
        port = str(self._listener.getsockname()[1])
        with self._log.open("wb") as file:
            self._process = subprocess.Popen(
                bound_to_parent([word.replace("{port}", port) for word in command]),
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                cwd=log.parent,
                env={**environment, TOKEN_VARIABLE: self.token, PORT_VARIABLE: port},
                start_new_session=True,  # Ctrl-C is ours to handle
            )

    def accept(self) -> socket.socket:
        self._listener.settimeout(0.05)
        while self._connection is None:
            if self._process.poll() is not None:
                raise ConnectionError("the simulator has ended")
            with suppress(TimeoutError):
                self._connection, _ = self._listener.accept()
        self._listener.close()
        return self._connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn a lost connection into the simulator's own message."""
        try:
            yield
        except ConnectionError:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_END)
            raise self._failure() from None

    def wait(self) -> None:
        """Let it write its results."""
        if self._process.wait():
            raise self._failure()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        self._listener.close()
        if self._connection:
            self._connection.close()

    def _failure(self) -> BridgeError:
        # After an error, OMNeT++ lists the objects that the modules did not get to delete.
        text = re.sub(r"(?m)^undisposed object.*\n", "", self._log.read_text(errors="replace"))
        _, mark, message = text.rpartition("<!>")
        shown = (message.split("\n\n")[0] if mark else text[-1000:].split("\n\n")[-1]).strip()
        status = self._process.returncode
        how = f"was ended by signal {-status}" if status and status < 0 else "has failed"
        return BridgeError("radio", f"{self._name} {how}: {shown[:2000]}\nIts log is {self._log}")
