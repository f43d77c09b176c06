"""A payload that tells of other vehicles."""

from __future__ import annotations

from dataclasses import dataclass

from ..radio import Deferred


@dataclass(frozen=True)
class PayloadWithSubjects(Deferred):
    """The ids are for the measurement of awareness. A receiver gets only the bytes."""

    content: bytes
    subjects: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(self.content)

    def encoded(self) -> bytes:
        return self.content

    def identity(self) -> bytes:
        return self.content
