"""A pytest plugin. Load it with `pytest_plugins = ["ers_bridge.testing"]` in conftest.py."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pytest

from .core import BridgeError
from .scenario import verify_source

__all__ = ["verify_replay"]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--update-golden", action="store_true", help="write the golden files of verify_replay anew"
    )


@pytest.fixture
def verify_replay(request: pytest.FixtureRequest) -> Callable[..., str]:
    """Do what `ers-bridge verify` does, and return the fingerprint.

    Relative paths start at the test's folder. Further keywords are the command's source flags.
    """

    def check(
        source: str | Path,
        golden: str | Path | None = None,
        *,
        timestep: float | None = None,
        seed: int | None = None,
        behaviours: Sequence[str] = (),
        allow_incomplete: bool = False,
        **options: Any,
    ) -> str:
        folder = Path(request.node.fspath).parent
        try:
            given = options | {"timestep": timestep, "seed": seed, "behaviours": behaviours}
            update = request.config.getoption("--update-golden")
            return verify_source(
                *(folder / source, folder / golden if golden else None, given),
                update=update,
                allow_incomplete=allow_incomplete,
            ).fingerprint
        except BridgeError as error:
            failure = str(error)
        pytest.fail(failure, pytrace=False)

    return check
