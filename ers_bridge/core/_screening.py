"""Makes snapshots fit to serve: drops unusable vehicles, and merges the sources."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ._counters import Counters
from ._errors import SourceError
from ._ids import Texts
from ._snapshot import MAX_TEXT_BYTES, Snapshot


def screened(snapshot: Snapshot, counters: Counters) -> Snapshot:
    """Return the snapshot without bad and repeated ids, and count what is wrong in it."""

    def found(rows: NDArray[np.bool_], kind: str, what: str) -> bool:
        count = int(np.count_nonzero(rows))
        if count:
            name = snapshot.ids[rows][0][:40].decode(errors="replace")
            counters.add(kind, f"vehicle {name!r} {what}", count)
        return count > 0

    if not _are_plain(snapshot.ids, snapshot.types):
        empty = snapshot.ids == b""
        bad_text = _bad_texts(snapshot.ids) | _bad_texts(snapshot.types)
        if found(empty, "empty_id", "has no id, and is skipped") | found(
            bad_text,
            "bad_text",
            f"is skipped: its id or type is not UTF-8, or is over {MAX_TEXT_BYTES} bytes long",
        ):
            snapshot = snapshot.take(~(empty | bad_text))

    repeats = snapshot.index.repeats()
    if found(repeats, "duplicate_id", "is listed more than once; the first stays"):
        snapshot = snapshot.take(~repeats)

    if not (np.isfinite(snapshot.poses).all() and np.isfinite(snapshot.sizes).all()):
        bad = np.logical_not(np.isfinite(np.hstack((snapshot.poses, snapshot.sizes))).all(axis=1))
        found(bad, "non_finite", "has a non-finite value; it keeps its last good pose, if any")
        snapshot = snapshot.with_poses(np.where(bad[:, None], np.nan, snapshot.poses))
    return snapshot


def merged(parts: Sequence[tuple[Snapshot, Counters]]) -> Snapshot:
    """Join screened snapshots, each with its source's counters. Of a shared id the first stays.

    The stamp is the oldest of those that list a vehicle, or if none does, the newest. An empty
    frame id fits any frame.
    """
    newest = max(parts, key=lambda part: part[0].stamp_ns)
    parts = [part for part in parts if len(part[0])] or [newest]
    if len(parts) == 1:
        return parts[0][0]
    frames = {part.frame_id: counters.source for part, counters in parts if part.frame_id}
    if len(frames) > 1:
        listed = ", ".join(f"{source} is in {frame!r}" for frame, source in frames.items())
        raise SourceError(f"the sources are in different frames, and cannot be mixed: {listed}")
    snapshots = [part for part, _ in parts]
    whole = Snapshot(
        min(part.stamp_ns for part in snapshots),
        next(iter(frames), ""),
        np.concatenate([part.ids for part in snapshots]),
        np.concatenate([part.types for part in snapshots]),
        np.concatenate([part.poses for part in snapshots]),
        np.concatenate([part.sizes for part in snapshots]),
    )
    repeats = whole.index.repeats()
    if not repeats.any():
        return whole
    owners = np.repeat(np.arange(len(parts)), [len(part) for part in snapshots])
    for owner in np.unique(owners[repeats]):
        lost = whole.ids[repeats & (owners == owner)]
        winner = parts[owners[np.argmax(whole.ids == lost[0])]][1].source
        message = f"vehicle {lost[0].decode()!r} is on {winner} too, which comes first and wins"
        parts[owner][1].add("shared_id", message, len(lost))
    return whole.take(~repeats)


def _are_plain(ids: Texts, types: Texts) -> bool:
    """Tell whether all are short ASCII, and no id empty. Bytes answer that quicker than NumPy."""
    octets = ids.tobytes()
    return (
        max(ids.itemsize, types.itemsize) <= MAX_TEXT_BYTES
        and (octets + types.tobytes()).isascii()
        and 0 not in octets[:: ids.itemsize]
    )


def _bad_texts(column: Texts) -> NDArray[np.bool_]:
    octets = np.ascontiguousarray(column).view(np.uint8).reshape(len(column), column.itemsize)
    bad: NDArray[np.bool_] = np.zeros(len(column), bool)
    if column.itemsize > MAX_TEXT_BYTES:
        bad |= octets[:, MAX_TEXT_BYTES:].any(axis=1)
    if octets.max(initial=0) > 127 and not _is_utf8(b" ".join(column.tolist())):
        bad |= [not _is_utf8(text) for text in column.tolist()]
    return bad


def _is_utf8(text: bytes) -> bool:
    try:
        text.decode()
    except UnicodeDecodeError:
        return False
    return True
