"""Finds the sources of vehicles in a bag, and chooses among them."""

from collections import Counter
from collections.abc import Sequence

from ....bags import Bag, natural_order
from ....core import POSE_ARRAY_TYPE, Settings, SourceError, log
from ...poses import (
    ADAPTERS,
    ID,
    TF_TYPES,
    first_id_in,
    frame_vehicle,
    id_in,
    is_static,
    tf_namespace,
)
from ._stamps import BagFrames


class ChoiceNeeded(SourceError):
    """The bag is fine, but the user has to say which of its topics to take."""


def usable_topics(bag: Bag) -> list[str]:
    """Return the topics of a type that can give vehicles."""
    types = (POSE_ARRAY_TYPE, *ADAPTERS, *TF_TYPES)
    found = (name for name, kind in bag.topics.items() if kind in types and not is_static(name))
    return sorted(found, key=natural_order)


def frame_vehicles(frames: BagFrames, topic: str, settings: Settings) -> dict[str, str]:
    """Map the chosen frames of a TF topic to their vehicles' ids."""
    frames.read()
    tree = frames.trees[tf_namespace(topic)]
    topic_id = first_id_in(settings.topics, topic) or ""
    return {
        frame: vehicle
        for frame in sorted(tree.parents, key=natural_order)
        if (vehicle := frame_vehicle(settings.child_frames, frame, topic, topic_id))
        and tree.mover(frame)
    }


def chosen_topics(bag: Bag, frames: BagFrames, settings: Settings) -> list[str]:
    usable = usable_topics(bag)
    topics = [topic for pattern in settings.topics for topic in _fitting(bag, usable, pattern)]
    tf_topics = [topic for topic in usable if bag.topics[topic] in TF_TYPES]
    if settings.child_frames and set(topics).isdisjoint(tf_topics):
        if not tf_topics:
            raise SourceError(f"--child-frame needs TF, but {bag.path} has {_listed(bag)}")
        topics += tf_topics
    topics = list(dict.fromkeys(topics)) or _default_topics(bag, frames, usable, settings)

    if tf_topics := [topic for topic in topics if topic in tf_topics]:
        found = [frame for topic in tf_topics for frame in frame_vehicles(frames, topic, settings)]
        for pattern in settings.child_frames or ([] if found else ["base_link"]):
            if all(id_in(pattern, frame) is None for frame in found):
                trees = frames.trees.values()
                moving = {frame for tree in trees for frame in tree.parents if tree.mover(frame)}
                raise ChoiceNeeded(
                    f"no frame {pattern!r} moves in the TF of {bag.path}. Choose with --child-frame"
                    f" among: {', '.join(sorted(moving, key=natural_order)) or 'none'}"
                )
    return topics


def _fitting(bag: Bag, usable: Sequence[str], pattern: str) -> list[str]:
    if found := [topic for topic in usable if id_in(pattern, topic) is not None]:
        return found
    lack = "no such topic"
    if any(id_in(pattern, topic) is not None for topic in bag.topics):
        lack = "that topic, but its type gives no vehicles"
    raise SourceError(f"--topic {pattern}: {bag.path} has {lack}. It has {_listed(bag)}")


def _default_topics(
    bag: Bag, frames: BagFrames, usable: list[str], settings: Settings
) -> list[str]:
    """Take all VehiclePoseArray. Of other types take only one: several may be the same vehicle."""
    if not usable:
        kinds = ", ".join(kind.rpartition("/")[2] for kind in (POSE_ARRAY_TYPE, *ADAPTERS))
        raise SourceError(f"{bag.path} has no topic of {kinds} or TFMessage. It has {_listed(bag)}")
    if len(usable) == 1:
        return usable
    filled = _with_messages(bag, usable)
    if own := [topic for topic in filled if bag.topics[topic] == POSE_ARRAY_TYPE]:
        if others := [topic for topic in filled if topic not in own]:
            log.info("reading %s; --topic can choose %s", ", ".join(own), ", ".join(others))
        return own
    found = [
        topic
        for topic in filled
        if bag.topics[topic] not in TF_TYPES or frame_vehicles(frames, topic, settings)
    ]
    if len(found) <= 1:
        return found or filled
    patterns = Counter(f"/{ID}/{topic.lstrip('/').partition('/')[2]}" for topic in found)
    pattern, count = patterns.most_common(1)[0]
    example = f"'{pattern}'" if count > 1 and not pattern.endswith("/") else found[0]
    raise ChoiceNeeded(
        f"{bag.path} has several sources of vehicles: {_listed(bag, found)}. Choose with --topic,"
        f" as in --topic {example}"
    )


def _with_messages(bag: Bag, topics: list[str]) -> list[str]:
    empty = set(topics)
    for topic, _, _ in bag.messages(topics):
        empty.discard(topic)
        if not empty:
            break
    return [topic for topic in topics if topic not in empty]


def _listed(bag: Bag, topics: Sequence[str] = ()) -> str:
    names = topics or sorted(bag.topics, key=natural_order)
    return ", ".join(f"{n} ({bag.topics[n].rpartition('/')[2]})" for n in names) or "no topics"
