"""Finds where a table starts again, as when a simulator was reset and went on writing."""

from collections.abc import Iterable

from ..poses import Block

_FEWEST_ROWS = 5


def first_lines(blocks: Iterable[Block]) -> list[int]:
    """Return each run's first line, or nothing if the rows are just out of order."""
    lines, rows = [0], 0
    newest: dict[int, int] = {}
    last_ns = back_line = None
    for block in blocks:
        columns = (block[name].tolist() for name in ("vehicle", "stamp", "line"))
        for vehicle, stamp_ns, line in zip(*columns, strict=True):
            if last_ns is not None and stamp_ns < last_ns:
                back_line = line  # the run may start with a vehicle that the last one lacked
            if back_line and stamp_ns < newest.get(vehicle, stamp_ns):
                if rows < _FEWEST_ROWS:
                    return []
                lines.append(back_line)
                newest, rows = {}, 0
            newest[vehicle], last_ns = stamp_ns, stamp_ns
            rows += 1
    return lines if len(lines) > 1 and rows >= _FEWEST_ROWS else []
