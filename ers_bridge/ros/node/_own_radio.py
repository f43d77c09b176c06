"""Runs a scenario's radio inside the node, in a thread of its own."""

from __future__ import annotations

import threading
from collections import deque
from typing import TYPE_CHECKING

from ...core import log
from ...engine import Run

if TYPE_CHECKING:
    from ...results import Results
    from ...scenario import LiveSources


class OwnRadio:
    """To the diagnostics, it looks like a client's session."""

    name = "run"
    has_asked = True

    def __init__(self, live: LiveSources) -> None:
        self.latencies: deque[float] = deque()
        self._live = live
        self._outcome: Results | BaseException | None = None
        # A daemon, so that a second Ctrl-C can abandon it.
        self._thread = threading.Thread(target=self._work, name="radio", daemon=True)
        self._thread.start()
        log.info("running the radio %s", live.scenario.radio.model)

    @property
    def run(self) -> Run | None:
        return self._live.run

    @property
    def has_ended(self) -> bool:
        return not self._thread.is_alive()

    def close(self) -> None:
        """End the run and write its results. This raises the error that ended it, if one did."""
        self._live.stop.set()
        while self._thread.is_alive():
            self._thread.join(0.2)
        results, self._outcome = self._outcome, None
        if isinstance(results, BaseException):
            raise results
        if results:
            log.info("the run has ended:\n%r", results)
        if results and results.folder:
            log.info("wrote %s and its tables", results.folder / "report.html")

    def _work(self) -> None:
        from ...results import run_scenario

        live = self._live
        try:
            self._outcome = run_scenario(live.scenario, live.settings.results or None, live=live)
        except BaseException as error:
            self._outcome = error
