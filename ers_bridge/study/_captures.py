"""Writes the ETSI messages that were sent, and those that chosen vehicles heard, as captures."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import numpy as np

from ..core import Snapshot, draw, log, matches
from ..its import Capture, Stations, frame_of
from ..radio import Reception, Traffic
from ..vehicles import Run
from ._extras import Extra
from ._keys import RunKeys


class Captures(Extra):
    def __init__(self, folder: Path, keys: RunKeys, run: Run) -> None:
        super().__init__(run)
        self._folder, self._patterns = folder, keys.pcap_heard_by
        self._sent = Capture(folder / "sent.pcap") if keys.pcap else None
        self._heard: dict[bytes, Capture | None] = {}
        self._stations = run.world.part(Stations)
        self._frames = 0

    def take(self, traffic: Traffic, snapshot: Snapshot) -> None:
        if self._sent:
            self._write(self._sent, traffic.outcomes.aired)
        stations, arrivals = traffic.stations, traffic.outcomes.arrivals
        names = snapshot.ids[stations["row"]].tolist() if self._patterns else []
        for name, station in zip(names, stations["station"].tolist(), strict=False):
            if name not in self._heard:
                is_chosen = matches(name.decode(), self._patterns)
                self._heard[name] = Capture(self._path_of(name)) if is_chosen else None
            if capture := self._heard[name]:
                self._write(capture, arrivals[arrivals["station"] == station])

    def close(self, receptions: Sequence[Reception]) -> None:
        super().close(receptions)
        if not self._frames:
            log.warning("the capture is empty: it holds only ETSI messages; see pcap_heard_by too")

    def _path_of(self, name: bytes) -> Path:
        text = quote(name, safe="")
        text = text if len(text) < 200 else f"{text[:200]}_{draw(0, text):x}"
        return self._folder / "heard" / f"{text}.pcap"

    def _write(self, capture: Capture, rows: np.ndarray) -> None:
        for number, time_ns, *_ in rows.tolist():
            packet = self.packet(number)
            with suppress(ValueError):  # the bytes of a user's own on that channel
                if packet.channel.startswith("etsi/") and (frame := frame_of(packet.payload)):
                    is_first_hop = frame.hops_left == frame.most_hops
                    sender = frame.source.station_id
                    sender = sender if is_first_hop else self._stations.number(packet.sender)
                    capture.add(self._stations.site.start_ns + time_ns, sender, frame)
                    self._frames += 1
        capture.flush()
