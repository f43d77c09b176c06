"""The errors that end a session or a command."""

from __future__ import annotations

import importlib


class BridgeError(Exception):
    """Ends a session or a command. `code` is one of the protocol's error codes."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class SourceError(BridgeError):
    """The input cannot be used. The message names the cause and, if there is one, the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__("source", message)


def require_package(purpose: str, package: str, name: str = "") -> None:
    """Raise if a package that a live node runs without is needed now, and is not installed.

    `name` is what pip calls it, if that differs.
    """
    try:
        importlib.import_module(package)
    except ImportError as error:
        raise BridgeError(
            "source",
            f"{purpose} needs `pip install {name or package}` ({error}); see docs/install.md",
        ) from None
