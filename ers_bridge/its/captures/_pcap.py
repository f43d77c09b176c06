"""Writes frames as a capture for Wireshark."""

from __future__ import annotations

import io
from decimal import Decimal
from pathlib import Path

from ...core import require_package, writing
from .._geonet import Frame, mac_of
from ._links import ETHER_TYPE


class Capture:
    """A pcap file. It is open only during flush(), so a run can write any number of them."""

    def __init__(self, path: Path) -> None:
        require_package("a capture", "dpkt")
        import dpkt

        self._path, self._buffer = path, io.BytesIO()
        self._mode = "xb"  # it adds only to a file that it has made
        self._writer = dpkt.pcap.Writer(self._buffer, 65_535, nano=True)

    def add(self, unix_ns: int, sender_id: int, frame: Frame) -> None:
        data = b"\xff" * 6 + mac_of(sender_id) + ETHER_TYPE + frame.without_envelope()
        self._writer.writepkt_time(data, Decimal(unix_ns).scaleb(-9))

    def flush(self) -> None:
        if data := self._buffer.getvalue():
            with writing("capture", self._path):
                self._path.parent.mkdir(exist_ok=True)
                with self._path.open(self._mode) as file:
                    file.write(data)
            self._mode = "ab"
            self._buffer.seek(0)
            self._buffer.truncate()
