"""Reads the frames of a pcap or pcapng file."""

from __future__ import annotations

import gzip
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from ...core import require_package

_PCAPNG = b"\n\r\r\n"


class Captured(NamedTuple):
    unix_ns: int
    link_type: int
    data: bytes
    problem: str = ""


def captured_frames(path: Path) -> Iterator[Captured]:
    """Yield each frame. A damaged file ends with an empty frame that has a `problem`."""
    require_package("reading a capture", "dpkt")
    require_package("reading a capture", "pcapng", "python-pcapng")
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        try:
            read = _of_pcapng if file.read(4) == _PCAPNG else _of_pcap
            file.seek(0)
            yield from read(file)
        except Exception as error:  # the readers raise errors of many kinds
            yield Captured(0, 0, b"", f"from here on, the file is cut off or no capture: {error}")


def _of_pcap(file: Any) -> Iterator[Captured]:
    import dpkt

    reader = dpkt.pcap.Reader(file)
    link_type = reader.datalink() & 0xFFFF  # the other bits tell of an FCS
    for seconds, data in reader:
        yield Captured(round(Decimal(seconds) * 10**6) * 1000, link_type, data)


def _of_pcapng(file: Any) -> Iterator[Captured]:
    from pcapng import FileScanner, blocks

    end = 0
    for block in FileScanner(file):
        end = file.tell()
        if isinstance(block, blocks.SimplePacket):
            yield Captured(0, 0, b"", "it has no time")
        elif isinstance(block, blocks.BasePacketBlock):
            interface, flags = block.interface, block.options.get("epb_flags")
            ticks = block.timestamp_high << 32 | block.timestamp_low
            seconds = Fraction(ticks, round(1 / interface.timestamp_resolution))
            seconds += interface.options.get("if_tsoffset", 0)
            problem = "it is marked as damaged" if flags and flags.err_crc else ""
            yield Captured(round(seconds * 10**9), interface.link_type, block.packet_data, problem)
    if file.tell() > end:
        raise EOFError("its last block is not whole")
