"""Writes captures for Wireshark, and reads vehicles from captures of CAMs."""

from ._cam_rows import cam_rows as cam_rows
from ._pcap import Capture as Capture
