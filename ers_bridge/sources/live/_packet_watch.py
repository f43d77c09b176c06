"""Finds the topics of which a run has refused every packet."""

from __future__ import annotations

from collections.abc import Sequence

from ...engine import Observer, Step
from ...radio import REFUSALS, Packet, PacketCounts, Reception, Traffic, Transmission

_NO_FAULT = ("departed_sender", "run_ended")


class PacketWatch(Observer):
    """Follows each topic's packets through one run, until the first of them is sent."""

    def __init__(self, counts: PacketCounts) -> None:
        self._counts = counts
        self._sent: set[str] = set()
        self._causes: dict[str, str] = {}  # of each topic's last refusal by the run
        self._rejected: dict[str, str] = {}  # the same before the queue
        self._queued: set[str] = set()
        self._topics: dict[tuple[str, str], str] = {}  # by sender and channel
        self._taken: set[tuple[str, str]] = set()  # by the run, since its last step
        self._with_radio: dict[int, tuple[str, int]] = {}  # the topic and the air time, by id
        self._unsent: list[int] = []

    def refused_topics(self) -> dict[str, str]:
        rejected = self._rejected.copy().items()
        never_queued = {topic: cause for topic, cause in rejected if topic not in self._queued}
        causes = (never_queued | self._causes).items()
        return {topic: cause for topic, cause in causes if topic not in self._sent}

    def note_rejected(self, topic: str, cause: str) -> None:
        self._rejected[topic] = cause

    def note_queued(self, topic: str, packet: Packet) -> None:
        self._queued.add(topic)
        if topic not in self._sent:
            self._topics[packet.sender, packet.channel] = topic

    def note_taken(self, packets: Sequence[Packet]) -> None:
        self._taken.update((packet.sender, packet.channel) for packet in packets)

    def on_traffic(self, traffic: Traffic) -> None:
        self._unsent += traffic.outcomes.unsent["packet"].tolist()

    def on_packets(self, sent: Sequence[Transmission], heard: Sequence[Reception]) -> None:
        for packet in sent:
            key = packet.sender, packet.channel
            topic = None if packet.from_behaviour else self._topics.get(key)
            if topic and topic not in self._sent:
                self._with_radio[packet.packet_id] = topic, packet.air_ns
                self._taken.discard(key)

    def on_step(self, step: Step) -> None:
        taken, unsent, self._taken, self._unsent = self._taken, self._unsent, set(), []
        for key in taken & self._topics.keys():
            self._causes[self._topics[key]] = f"no vehicle {key[0][:40]!r} has a radio"
        for number in [*unsent, *(number for number, _ in step.report.unsent)]:
            if (waiting := self._with_radio.pop(number, None)) and (faults := self._faults()):
                self._causes[waiting[0]] = faults
        # A radio refuses a packet when it gets it.
        due = [key for key, (_, air_ns) in self._with_radio.items() if air_ns < step.time_ns]
        self._sent.update(self._with_radio.pop(number)[0] for number in due)

    def _faults(self) -> str:
        reasons = self._counts.refused
        return "; ".join(REFUSALS[reason] for reason in reasons if reason not in _NO_FAULT)
