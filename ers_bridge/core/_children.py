"""Starts programs that do not outlive us."""

import sys
from collections.abc import Sequence

# This asks Linux to kill the process when its parent is gone, and then becomes the program.
_BOUND = (
    "import ctypes, os, sys; getattr(ctypes.CDLL(None), 'prctl', max)(1, 9);"
    " os.execvp(sys.argv[1], sys.argv[1:])"
)


def bound_to_parent(command: Sequence[str]) -> list[str]:
    """Return a command that ends when the thread that starts it does, also after `kill -9`."""
    return [sys.executable, "-ISc", _BOUND, *command]
