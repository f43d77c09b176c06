"""Tells at a run's end of the topics that it has used nothing of."""

from __future__ import annotations

from collections.abc import Callable

from ...core import BridgeError, log
from ...engine import Observer


class RefusedTopics(Observer):
    """Warns as each run ends. Each of `finders` maps topics to why they are refused."""

    def __init__(self, *finders: Callable[[], dict[str, str]]) -> None:
        self._finders = finders
        self._missed: set[str] = set()

    def find(self) -> dict[str, str]:
        return {topic: cause for finder in self._finders for topic, cause in finder().items()}

    def close(self) -> None:
        for topic, cause in sorted(self.find().items()):
            log.warning("the run lacks all of %s: %s", topic, cause)
            self._missed.add(topic)

    def check(self) -> None:
        if self._missed:
            names = ", ".join(sorted(self._missed))
            raise BridgeError("source", f"the results are incomplete: all of {names} was refused")
