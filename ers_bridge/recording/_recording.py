"""Reads a recorded session, and gives each step the input that it had then."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from ..bags import Bag, typestore
from ..core import POSE_ARRAY_TYPE, Snapshot, SourceError, load_json, log, read_poses
from ..radio import Packet, RadioReport, Reception, Timing, Traffic, Transmission
from ..vehicles import COMPLETE, CUT_OFF, Ending, ExactRun, RadioState, Run, StepInput, Waiting
from ._traffic import unpack_traffic

FORMAT = "ers_bridge.recording"
VERSION = 2

# Files of version 1 come from a release that could reverse one sender's packets.
REORDERED = (
    "The file is from a release that put a sender's packets on air in the wrong order after one"
    " made on a step's edge. That is corrected, and changes the run from here on; make it anew"
)

SESSION = "/ers/session"
RECEPTIONS = "/ers/receptions"
POSES = "/vehicle_poses"
TRANSMISSIONS = "/ers/transmissions"
TRAFFIC = "/ers/traffic"
STEPS = "/ers/steps"
SUMMARY = "/ers/summary"
TYPES = {
    SESSION: "std_msgs/msg/String",
    RECEPTIONS: "ers_bridge/msg/Reception",
    POSES: POSE_ARRAY_TYPE,
    TRANSMISSIONS: "ers_bridge/msg/Transmission",
    TRAFFIC: "std_msgs/msg/UInt8MultiArray",
    STEPS: "std_msgs/msg/String",
    SUMMARY: "std_msgs/msg/String",
}


@dataclass(frozen=True)
class RecordedStep:
    time_ns: int
    given: StepInput  # its packets are those that came from outside the behaviours
    transmissions: list[Transmission]
    receptions: list[Reception]
    unsent: list[tuple[int, str]]
    radios: dict[str, bool]
    fingerprint: str  # of the run up to and including this step
    between: list[Transmission]  # with exact timing: from outside, since the step before
    tick_ns: int | None  # of the clock that the packets from outside share; see TickSpread
    traffic: Traffic | None = None  # with exact timing: since the step before

    @property
    def report(self) -> RadioReport:
        """What the client told with this step's request."""
        heard = [(r.packet_id, r.receiver, r.arrived_ns, r.rssi_dbm) for r in self.receptions]
        return RadioReport(heard, self.unsent, self.radios)


def is_recording(bag: Bag) -> bool:
    return bag.topics.get(SESSION) == TYPES[SESSION]


class Recording:
    """Shared by all clients.

    `summary` is None if the bridge was killed while it recorded, and `ending` if the file is of
    version 1, which does not say why its run ended.
    """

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
            self.version: int = about["version"]
            self.seed: int = about["seed"]
            self.timestep: float = about["timestep"]
            self.behaviours: list[str] = about["behaviours"]
            self.packets: bool = about["packets"]
            self.exact: dict[str, Any] = about.get("exact", {})
            self.site: dict[str, Any] = about.get("site", {})
            self.timing = Timing(**self.exact["timing"]) if self.exact else None
            self.end_ns: int = self.exact.get("end_ns", 0)
            for topic, _, data in messages:
                if topic == STEPS:
                    self.duration_ns = read_json(data)["time_ns"]
                elif topic == SUMMARY:
                    self.summary = read_json(data)
            self.ending: Ending | None = CUT_OFF
            if self.summary is not None:
                self.ending = Ending(**self.summary.pop("ending")) if self.version > 1 else None
        self.early_end = self.ending if self.ending != COMPLETE else None
        if self.duration_ns < 0:
            raise SourceError(
                f"the recording {self.path} holds no step: {self.early_end or 'none ran'}"
            )

    def steps(
        self, *, receptions: bool = True, traffic: bool = False
    ) -> Generator[RecordedStep, None, None]:
        """Yield the steps that are in the bag whole."""
        topics = [POSES, TRANSMISSIONS, STEPS, *[RECEPTIONS] * receptions, *[TRAFFIC] * traffic]
        crossed: Traffic | None = None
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
                elif topic == TRAFFIC:
                    crossed = _traffic(data)
                else:
                    yield replace(_step(read_json(data), snapshot, sent, heard), traffic=crossed)
                    sent, heard, crossed = [], [], None

    def sent_after_last_step(self) -> list[Transmission]:
        """Return the packets that came from outside then."""
        last: list[bytes] = []
        with self.naming_damage(), closing(self._bag.messages([TRANSMISSIONS, STEPS])) as messages:
            for topic, _, data in messages:
                last = [] if topic == STEPS else last
                last += [data] * (topic != STEPS)
            sent = (Transmission(**_packet(data, TRANSMISSIONS)) for data in last)
            return [one for one in sent if not one.from_behaviour]

    def last_traffic(self) -> Traffic | None:
        """Return the traffic from the last step to the end, if the run got there."""
        if self.ending != COMPLETE:
            return None
        with self.naming_damage(), closing(self._bag.messages([TRAFFIC])) as messages:
            return _traffic(deque(messages, 1)[0][2])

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

    def __init__(self, recording: Recording, run: Run) -> None:
        self._end_ns = recording.duration_ns
        self._run = run
        self._may_differ = recording.version == 1
        self._steps = recording.steps(receptions=False)
        self._next = next(self._steps, None)
        self._last: RecordedStep | None = None
        self._recording = recording
        self._between: deque[Transmission] | None = None

    def hears_behaviours(self) -> bool:
        return False

    def pace(
        self, radio: RadioState, receptions: Sequence[Reception], waiting: Waiting
    ) -> tuple[int, Sequence[Packet]]:
        """Give each packet that came between two steps when its recorded id is the next."""
        if self._between is None:
            self._between = deque(
                self._next.between if self._next else self._recording.sent_after_last_step()
            )
        assert isinstance(self._run, ExactRun)
        due: list[Packet] = []
        while self._between and self._between[0].packet_id <= self._run.radio.next_id + len(due):
            sent = self._between.popleft()
            self._run.radio.recorded_air_ns[sent.packet_id] = sent.air_ns
            due.append(_offered(sent))
        return radio.until_ns, due

    def step(self, time_ns: int, receptions: Sequence[Reception], waiting: Waiting) -> StepInput:
        if self._may_differ and self._run.radio.held_back:
            self._may_differ = False
            log.warning("%s: it does not repeat the recording. %s", self._run.name, REORDERED)
        self._between = None
        afresh, restarted, due = False, list[bytes](), list[Packet]()
        while self._next is not None and self._next.time_ns <= time_ns:
            self._last, self._next = self._next, next(self._steps, None)
            afresh |= self._last.given.afresh
            restarted += self._last.given.restarted
            due += self._last.given.packets if self._run.packets else ()
            # A client may have asked for one time twice, so give one recorded step for each
            # request.
            if self._last.time_ns == time_ns:
                break
            waiting(f"the recording is read up to {self._last.time_ns / 1e9:g} s")
        if self._last is None:
            return StepInput(None)
        given = self._last.given
        self._run.radio.ticks.tick_ns = self._last.tick_ns
        return replace(
            given,
            age_ns=None if given.age_ns is None else given.age_ns + time_ns - self._last.time_ns,
            afresh=afresh,
            restarted=restarted,
            finished=given.finished or time_ns > self._end_ns,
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
    outside, count = [one for one in sent if not one.from_behaviour], entry.get("sent_between", 0)
    given = StepInput(
        snapshot if entry["has_snapshot"] else None,
        entry["age_ns"],
        entry["lag_ns"],
        entry["afresh"],
        entry["finished"],
        packets=list(map(_offered, outside[count:])),
        restarted=[name.encode() for name in entry.get("restarted", ())],
    )
    unsent = [(number, reason) for number, reason in entry["unsent"]]
    radios = entry.get("radios", {})
    return RecordedStep(
        *(entry["time_ns"], given, sent, heard, unsent, radios, entry["fingerprint"]),
        between=outside[:count],
        tick_ns=entry.get("tick_ns", 0),  # a release that does not record it spread nothing
    )


def _fields(data: bytes, topic: str) -> dict[str, Any]:
    return vars(typestore().deserialize_cdr(data, TYPES[topic]))


def _offered(sent: Transmission) -> Packet:
    return Packet(sent.made_ns, sent.sender, sent.receiver, sent.channel, sent.payload)


def _traffic(data: bytes) -> Traffic:
    return unpack_traffic(_fields(data, TRAFFIC)["data"].tobytes())


def read_json(data: bytes) -> dict[str, Any]:
    value: dict[str, Any] = load_json(_fields(data, STEPS)["data"])
    return value


def _packet(data: bytes, topic: str) -> dict[str, Any]:
    fields = _fields(data, topic)
    fields["payload"] = fields["payload"].tobytes()
    names = (Reception if topic == RECEPTIONS else Transmission)._fields
    return {name: fields[name] for name in names if name in fields}
