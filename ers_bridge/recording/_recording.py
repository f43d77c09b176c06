"""Reads a recorded session, and gives each step the input that it had then."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import orjson

from ..bags import Bag, typestore
from ..core import POSE_ARRAY_TYPE, Snapshot, SourceError, read_poses
from ..radio import Packet, RadioReport, Reception, Transmission
from ..vehicles import StepInput, Waiting

FORMAT = "ers_bridge.recording"
VERSION = 1

SESSION = "/ers/session"
RECEPTIONS = "/ers/receptions"
POSES = "/vehicle_poses"
TRANSMISSIONS = "/ers/transmissions"
STEPS = "/ers/steps"
SUMMARY = "/ers/summary"
TYPES = {
    SESSION: "std_msgs/msg/String",
    RECEPTIONS: "ers_bridge/msg/Reception",
    POSES: POSE_ARRAY_TYPE,
    TRANSMISSIONS: "ers_bridge/msg/Transmission",
    STEPS: "std_msgs/msg/String",
    SUMMARY: "std_msgs/msg/String",
}


@dataclass(frozen=True)
class RecordedStep:
    time_ns: int
    tick: StepInput  # its packets are those that came from outside the behaviours
    transmissions: list[Transmission]
    receptions: list[Reception]
    unsent: list[tuple[int, str]]
    fingerprint: str  # of the run up to and including this step

    @property
    def report(self) -> RadioReport:
        """What the simulator told with this step's request."""
        heard = [(r.packet_id, r.receiver, r.arrived_ns, r.rssi_dbm) for r in self.receptions]
        return RadioReport(heard, self.unsent)


def is_recording(bag: Bag) -> bool:
    return bag.topics.get(SESSION) == TYPES[SESSION]


class Recording:
    """Shared by all clients. `summary` is None if the bridge was killed while it recorded."""

    def __init__(self, bag: Bag) -> None:
        self._bag = bag
        self.path = bag.path
        self.summary: dict[str, Any] | None = None
        self.duration_ns = -1
        with self.naming_damage(), closing(bag.messages([SESSION, STEPS, SUMMARY])) as messages:
            about = read_json(next(messages)[2])
            if about["format"] != FORMAT or about["version"] > VERSION:
                raise SourceError(
                    f"{self.path} has the format {about['format']} {about['version']}, and this"
                    f" release reads {FORMAT} up to {VERSION}; upgrade ers_bridge"
                )
            self.seed: int = about["seed"]
            self.timestep: float = about["timestep"]
            self.behaviours: list[str] = about["behaviours"]
            self.packets: bool = about["packets"]
            for topic, _, data in messages:
                if topic == STEPS:
                    self.duration_ns = read_json(data)["time_ns"]
                elif topic == SUMMARY:
                    self.summary = read_json(data)
        if self.duration_ns < 0:
            raise SourceError(f"the recording {self.path} holds no step")

    def steps(self, *, receptions: bool = True) -> Generator[RecordedStep, None, None]:
        """Yield the steps that are in the bag whole."""
        topics = [POSES, TRANSMISSIONS, STEPS, *[RECEPTIONS] * receptions]
        snapshot: Snapshot | None = None
        sent: list[Transmission] = []
        heard: list[Reception] = []
        with self.naming_damage(), closing(self._bag.messages(topics)) as messages:
            for topic, _, data in messages:
                if topic == POSES:
                    snapshot = read_poses(data)
                elif topic == TRANSMISSIONS:
                    sent.append(Transmission(**_packet(data, topic)))
                elif topic == RECEPTIONS:
                    heard.append(Reception(**_packet(data, topic)))
                else:
                    yield _step(read_json(data), snapshot, sent, heard)
                    sent, heard = [], []

    def feed(self, packets: bool) -> RecordedFeed:
        return RecordedFeed(self, packets)

    @contextmanager
    def naming_damage(self) -> Iterator[None]:
        try:
            yield
        except SourceError:
            raise
        except Exception as error:  # of CDR, of JSON, or a key that is missing
            raise SourceError(f"the recording {self.path} is damaged: {error!r}") from error


class RecordedFeed:
    """A client that asks for the recorded times gets the recorded steps, one for one."""

    def __init__(self, recording: Recording, packets: bool) -> None:
        self._end_ns = recording.duration_ns
        self._packets = packets
        self._steps = recording.steps(receptions=False)
        self._next = next(self._steps, None)
        self._last: RecordedStep | None = None

    def step(self, time_ns: int, receptions: Sequence[Reception], waiting: Waiting) -> StepInput:
        afresh, due = False, list[Packet]()
        while self._next is not None and self._next.time_ns <= time_ns:
            self._last, self._next = self._next, next(self._steps, None)
            afresh |= self._last.tick.afresh
            due += self._last.tick.packets if self._packets else ()
            # A time that was asked for twice may have had two snapshots.
            if self._last.time_ns == time_ns:
                break
            waiting(f"the recording is read up to {self._last.time_ns / 1e9:g} s")
        if self._last is None:
            return StepInput(None)
        tick = self._last.tick
        return replace(
            tick,
            age_ns=None if tick.age_ns is None else tick.age_ns + time_ns - self._last.time_ns,
            afresh=afresh,
            finished=tick.finished or time_ns > self._end_ns,
            packets=due,
        )

    def close(self, receptions: Sequence[Reception]) -> None:
        self._steps.close()


def _step(
    entry: dict[str, Any],
    snapshot: Snapshot | None,
    sent: list[Transmission],
    heard: list[Reception],
) -> RecordedStep:
    offered = [
        Packet(one.made_ns, one.sender, one.receiver, one.channel, one.payload)
        for one in sent
        if not one.from_behaviour
    ]
    tick = StepInput(
        snapshot if entry["has_snapshot"] else None,
        entry["age_ns"],
        entry["lag_ns"],
        entry["afresh"],
        entry["finished"],
        packets=offered,
    )
    unsent = [(number, reason) for number, reason in entry["unsent"]]
    return RecordedStep(entry["time_ns"], tick, sent, heard, unsent, entry["fingerprint"])


def _fields(data: bytes, topic: str) -> dict[str, Any]:
    return vars(typestore().deserialize_cdr(data, TYPES[topic]))


def read_json(data: bytes) -> dict[str, Any]:
    value: dict[str, Any] = orjson.loads(_fields(data, STEPS)["data"])
    return value


def _packet(data: bytes, topic: str) -> dict[str, Any]:
    fields = _fields(data, topic)
    fields["payload"] = fields["payload"].tobytes()
    names = (Reception if topic == RECEPTIONS else Transmission)._fields
    return {name: fields[name] for name in names}
