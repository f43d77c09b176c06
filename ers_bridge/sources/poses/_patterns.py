"""Names of topics and frames in which {id} stands for a vehicle's id."""

import functools
import re
from collections.abc import Sequence

ID = "{id}"
DEFAULT_CHILD_FRAMES = ("base_link", "{id}/base_link")


@functools.lru_cache(maxsize=1 << 14)
def id_in(pattern: str, name: str) -> str | None:
    """Return what {id} stands for, "" if the pattern is the name itself, or None if it misfits."""
    first, *rest = map(re.escape, pattern.lstrip("/").split(ID))
    expression = first + ("([^/]+)" + r"(?:\1)".join(rest) if rest else "()")
    match = re.fullmatch(expression, name.lstrip("/"))
    return match and match[1]


def first_id_in(patterns: Sequence[str], name: str) -> str | None:
    found = (id_in(pattern, name) for pattern in patterns)
    return next((vehicle for vehicle in found if vehicle is not None), None)


def topic_vehicle(patterns: Sequence[str], topic: str) -> str:
    """Return the id of the one vehicle on a topic."""
    return first_id_in(patterns, topic) or topic.lstrip("/")


def frame_vehicle(child_frames: Sequence[str], frame: str, topic: str, topic_id: str) -> str | None:
    """Return the id of the vehicle that a frame on a TF topic is, or None if it is not chosen."""
    found = first_id_in(child_frames or DEFAULT_CHILD_FRAMES, frame)
    if found is None:
        return None
    namespace = topic.rpartition("/")[0].lstrip("/")
    return found or topic_id or (f"{namespace}/{frame}" if namespace else frame)
