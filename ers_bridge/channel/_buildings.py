"""The buildings of a scenario."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..core import Floats


@dataclass(frozen=True)
class Buildings:
    outlines: Sequence[Floats] = ()  # the x and y of each wall's corners

    def __len__(self) -> int:
        return len(self.outlines)

    def plain(self) -> list[Any]:
        """Return them as lists and numbers, for a recording."""
        return [outline.tolist() for outline in self.outlines]
