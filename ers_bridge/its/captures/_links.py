"""Finds GeoNetworking in a captured frame. dpkt knows neither PPI nor 802.11 with no LLC/SNAP."""

from __future__ import annotations

import struct
import zlib

ETHER_TYPE = b"\x89\x47"
_VLAN_TYPES = (b"\x81\0", b"\x88\xa8", b"\x91\0")
_SNAP = b"\xaa\xaa\3\0\0\0"
# Where the EtherType is and what follows it, in Ethernet and in Linux's two cooked captures.
_OFFSETS = {1: (12, 14), 113: (14, 16), 276: (0, 20)}
_WIRELESS, _RADIOTAP, _PPI = 105, 127, 192
_HAS_FCS, _IS_PADDED, _BAD_FCS = 0x10, 0x20, 0x40  # radiotap's flags


def geonetworking_in(link_type: int, data: bytes) -> bytes | None:
    """Return None for another protocol. A frame that is damaged raises ValueError."""
    try:
        body = _body(link_type, data)
    except (struct.error, IndexError):
        raise ValueError("it is cut off") from None
    while body[:2] in _VLAN_TYPES:
        body = body[4:]
    return body[2:] if body[:2] == ETHER_TYPE else None


def _body(link_type: int, data: bytes) -> bytes:
    """Return a frame from its EtherType on."""
    if link_type in _OFFSETS:
        at, start = _OFFSETS[link_type]
        return data[at : at + 2] + data[start:]
    if link_type == _WIRELESS:
        return _wireless_body(data, 0)
    if link_type not in (_RADIOTAP, _PPI):
        raise ValueError(f"its link type is {link_type}, which is neither Ethernet nor 802.11")
    length, word = struct.unpack_from("<2xHI", data)
    header, frame = data[:length], data[length:]
    if link_type == _RADIOTAP:
        return _wireless_body(frame, _radiotap_flags(header))
    return _wireless_body(frame, _ppi_flags(header)) if word == _WIRELESS else b""


def _radiotap_flags(header: bytes) -> int:
    at = 8
    while header[at - 1] & 0x80:  # another word says which fields are present
        at += 4
    if header[4] & 1:  # a timer of 8 bytes comes first, and is aligned
        at += -at % 8 + 8
    return header[at] if header[4] & 2 else 0


def _ppi_flags(header: bytes) -> int:
    """Return those of its field 802.11-Common, as radiotap's."""
    flags = header[20] if header[8:10] == b"\2\0" else 0
    return (_HAS_FCS if flags & 1 else 0) | (_BAD_FCS if flags & 4 else 0)


def _wireless_body(frame: bytes, flags: int) -> bytes:
    kind, control = frame[0], frame[1]
    if kind & 0x4C != 0x08 or control & 0x40:  # it has no data, or they are encrypted
        return b""
    length = 30 if control & 3 == 3 else 24  # with four addresses, or three
    is_aggregate = False
    if kind & 0x80:  # QoS, and perhaps HT Control
        is_aggregate = bool(frame[length] & 0x80)
        length += 6 if control & 0x80 else 2
    header, body = frame[:length], frame[length + (-length % 4 if flags & _IS_PADDED else 0) :]
    if flags & _HAS_FCS:
        body, fcs = body[:-4], int.from_bytes(body[-4:], "little")
        if fcs and fcs != zlib.crc32(header + body):  # a sender's own frames may have zeros
            flags |= _BAD_FCS
    body = (body[14:] if is_aggregate else body).removeprefix(_SNAP)
    if flags & _BAD_FCS and body[:2] in (ETHER_TYPE, *_VLAN_TYPES):
        raise ValueError("it is damaged or cut off: its checksum is wrong")
    return body
