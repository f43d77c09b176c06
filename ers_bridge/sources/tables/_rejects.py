"""Counts the rows of a trace that are left out, and refuses a trace with too many."""

from collections import Counter
from collections.abc import Collection, Iterable

from ...core import Counters, Settings, SourceError

_ALWAYS_ALLOWED = 3


class Rejects:
    def __init__(self, place: str = "line") -> None:
        self.count = 0
        self._place = place
        self._first: tuple[int, str] | None = None
        self._by_vehicle: Counter[str] = Counter()

    def add(self, line: int, reason: str, count: int = 1, vehicles: Iterable[str] = ()) -> None:
        """`vehicles` has the id of each of these rows, where it is known."""
        self._by_vehicle.update(filter(None, vehicles))
        self.count += count
        self._first = min(self._first or (line, reason), (line, reason))

    def check(
        self, kept: int, counters: Counters, settings: Settings, usable: Collection[str] = ()
    ) -> None:
        """Warn of the rows, or refuse too many. `usable` are the vehicles with rows left."""
        if not self._first:
            return
        first, rows = "{} {}: {}".format(self._place, *self._first), kept + self.count
        share = settings.max_bad_rows
        few = min(_ALWAYS_ALLOWED, kept) if share else 0
        lost = {name: n for name, n in self._by_vehicle.items() if n > 1 and name not in usable}
        excused = sum(lost.values()) if share and len(lost) <= len(usable) else 0
        if not kept or self.count - excused > max(share * (rows - excused), few):
            limit = f", and --max-bad-rows allows a share of {share:g}" if kept else ""
            raise SourceError(f"{first}. {self.count} of its {rows} rows are unusable{limit}")
        if lost:
            names = ", ".join(map(repr, list(lost)[:6]))
            counters.note("bad_track", f"no row of {names} is usable, so it is left out", len(lost))
        counters.note(
            "bad_row",
            f"{self.count} of {rows} rows are left out as unusable, the first at {first}."
            " --max-bad-rows 0 refuses such a file",
            self.count,
        )
