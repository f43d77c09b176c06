"""Counts the rows of a trace that are left out, and refuses a trace with too many."""

from __future__ import annotations

from ...core import Counters, Settings, SourceError

_ALWAYS_ALLOWED = 3


class Rejects:
    def __init__(self, place: str = "line") -> None:
        self.count = 0
        self._place = place
        self._first: tuple[int, str] | None = None

    def add(self, line: int, reason: str, count: int = 1) -> None:
        self.count += count
        self._first = min(self._first or (line, reason), (line, reason))

    def judge(self, kept: int, counters: Counters, settings: Settings) -> None:
        if not self._first:
            return
        first, rows = "{} {}: {}".format(self._place, *self._first), kept + self.count
        share = settings.max_bad_rows
        few = min(_ALWAYS_ALLOWED, kept) * bool(share)
        if not kept or self.count > max(share * rows, few):
            raise SourceError(
                f"{first}. {self.count} of its {rows} rows are unusable"
                + f", and --max-bad-rows allows a share of {share:g}" * bool(kept)
            )
        counters.note(
            "bad_row",
            f"{self.count} of {rows} rows are left out as unusable, the first at {first}."
            " --max-bad-rows 0 refuses such a file",
            self.count,
        )
