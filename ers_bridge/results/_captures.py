"""Writes the ETSI messages that were sent, and those that chosen vehicles heard, as captures."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from ..core import Table, draw, log, matches
from ..its import Capture, Stations, frame_of
from ..metrics import Context, JoinedTable, Metric
from ..scenario import RunKeys


class Captures(Metric):
    def __init__(self, context: Context, folder: Path, keys: RunKeys, stations: Stations) -> None:
        super().__init__(context)
        self._folder, self._patterns, self._stations = folder, keys.pcap_heard_by, stations
        self._sent = Capture(folder / "sent.pcap") if keys.pcap else None
        self._heard: dict[bytes, Capture | None] = {}
        self._frames = 0

    def add(self, table: JoinedTable) -> None:
        stations, outcomes = table.traffic.stations, table.traffic.outcomes
        if self._sent:
            self._write(self._sent, table, outcomes.aired)
        names = table.snapshot.ids[stations["row"]].tolist() if self._patterns else []
        for name, station in zip(names, stations["station"].tolist(), strict=False):
            if name not in self._heard:
                is_chosen = matches(name.decode(), self._patterns)
                self._heard[name] = Capture(self._path_of(name)) if is_chosen else None
            if capture := self._heard[name]:
                own = outcomes.arrivals["station"] == station
                self._write(capture, table, outcomes.arrivals[own])

    def warn_if_empty(self) -> None:
        if not self._frames:
            log.warning("the capture is empty: it holds only ETSI messages; see pcap_heard_by too")

    def _path_of(self, name: bytes) -> Path:
        text = quote(name, safe="")
        text = text if len(text) < 200 else f"{text[:200]}_{draw(0, text):x}"
        return self._folder / "heard" / f"{text}.pcap"

    def _write(self, capture: Capture, table: JoinedTable, rows: Table) -> None:
        for number, time_ns, *_ in rows.tolist():
            packet = table.packet(number)
            with suppress(ValueError):  # the bytes of a user's own on that topic
                if packet.channel.startswith("etsi/") and (frame := frame_of(packet.payload)):
                    is_first_hop = frame.hops_left == frame.most_hops
                    sender = frame.source.station_id
                    sender = sender if is_first_hop else self._stations.number(packet.sender)
                    capture.add(self._stations.site.start_ns + time_ns, sender, frame)
                    self._frames += 1
        capture.flush()
