"""Captures of CAMs, as pcap or pcapng: each station is a vehicle."""

from ...its import cam_rows
from ._format import Format, from_rows, suffix_of

FORMAT = Format(
    "pcap",
    lambda path, head: suffix_of(path) in (".pcap", ".pcapng", ".cap"),
    from_rows("the CAMs of a capture", cam_rows),
)
