"""MCAP files: their checksums, and what is left in one whose recorder did not finish."""

import io
import os
import struct
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag2.storage_mcap import McapReader, Schema, decompress

from ..core import SourceError
from ._storage import BagMessage, Storage

_MAGIC = b"\x89MCAP0\r\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _DATA_END = 3, 4, 5, 6, 15
_RECORD_HEAD = struct.Struct("<BQ")
_CHUNK_HEAD = struct.Struct("<16xQI")  # the size and the checksum of the unpacked records
_FOOTER_BYTES = 37  # with the closing magic
_DATA_END_BYTES = 13


def open_mcap(path: Path) -> Storage:
    with path.open("rb") as file:
        head, size = file.read(8), file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 8))
        if _MAGIC.startswith(head) and (size < 16 or file.read() != _MAGIC):
            return Storage(_scan_topics(path), partial(_scan_messages, path), whole=False)
        with _reader(path) as reader:
            topics = [(one.topic, one.msgtype, one.msgdef.data) for one in reader.connections]
        # rosbags checks the chunks' checksums, but not those of the data section and the summary.
        for at, start, end in _sections(file):
            file.seek(at)
            if (stored := file.read(4)) != bytes(4) and stored != _checksum(file, start, end):
                raise SourceError(f"{path} is damaged: a checksum does not match its content")
    return Storage(topics, partial(_messages, path))


def set_chunk_checksum(file: BinaryIO, chunk_at: int, checksum: int) -> None:
    file.seek(chunk_at + _RECORD_HEAD.size + _CHUNK_HEAD.size - 4)
    file.write(checksum.to_bytes(4, "little"))
    file.seek(0, os.SEEK_END)


def set_file_checksums(path: Path) -> None:
    with path.open("r+b") as file:
        for at, start, end in _sections(file):
            checksum = _checksum(file, start, end)
            file.seek(at)
            file.write(checksum)


def _sections(file: BinaryIO) -> list[tuple[int, int, int]]:
    """For the data and for the summary: where its checksum is, and the bytes that it covers."""
    footer = file.seek(-_FOOTER_BYTES, os.SEEK_END)
    summary = int.from_bytes(file.read(17)[9:], "little") or footer
    data_end = file.seek(summary - _DATA_END_BYTES)
    has_end = file.read(_RECORD_HEAD.size) == _RECORD_HEAD.pack(_DATA_END, 4)
    return [(summary - 4, 0, data_end)] * has_end + [(footer + 25, summary, footer + 25)]


def _checksum(file: BinaryIO, start: int, end: int) -> bytes:
    file.seek(start)
    crc = 0
    for at in range(start, end, 1 << 20):
        crc = zlib.crc32(file.read(min(1 << 20, end - at)), crc)
    return crc.to_bytes(4, "little")


class _Schemas(dict[int, Schema]):
    """Keeps only .msg definitions: rosbags refuses a file for an encoding such as `unknown`."""

    def __setitem__(self, key: int, schema: Schema) -> None:
        usable = schema.encoding == "ros2msg"
        super().__setitem__(key, schema if usable else schema._replace(encoding="", data=""))


def _reader(path: Path) -> closing[McapReader]:
    reader = McapReader(path)
    reader.schemas = _Schemas()
    reader.open()
    return closing(reader)


def _messages(path: Path, topics: Collection[str]) -> Iterator[BagMessage]:
    with _reader(path) as reader:
        chosen = [one for one in reader.connections if one.topic in topics]
        for connection, time_ns, data in reader.messages(chosen):
            yield connection.topic, time_ns, data


def _scan_topics(path: Path) -> list[tuple[str, str, str]]:
    names, topics = {}, []
    for kind, body in _scan(path):
        if kind == _SCHEMA:
            names[body[:2]] = _text(body, 2)
        elif kind == _CHANNEL:
            topics.append((_text(body, 4), names.get(body[2:4], ""), ""))
    return topics


def _scan_messages(path: Path, topics: Collection[str]) -> Iterator[BagMessage]:
    by_id = {}
    for kind, body in _scan(path):
        if kind == _CHANNEL and (topic := _text(body, 4)) in topics:
            by_id[body[:2]] = topic
        elif kind == _MESSAGE and body[:2] in by_id:
            yield by_id[body[:2]], int.from_bytes(body[6:14], "little"), body[22:]


def _scan(path: Path) -> Iterator[tuple[int, bytes]]:
    with path.open("rb") as file:
        file.seek(len(_MAGIC))
        yield from _records(file, path.stat().st_size)


def _records(file: BinaryIO, end: int) -> Iterator[tuple[int, bytes]]:
    """Yield the whole records, with those of a chunk in its place."""
    while len(head := file.read(_RECORD_HEAD.size)) == _RECORD_HEAD.size:
        kind, size = _RECORD_HEAD.unpack(head)
        if kind in (0, _DATA_END):  # a power cut leaves zeros
            return
        body = file.read(min(size, end - file.tell()))
        whole = len(body) == size
        if kind == _CHUNK and len(body) >= _CHUNK_HEAD.size + 12:
            compression = _text(body, _CHUNK_HEAD.size)
            inner = body[_CHUNK_HEAD.size + 12 + len(compression) :]
            if whole:
                inner = decompress(inner, compression, *_CHUNK_HEAD.unpack_from(body))
            if whole or not compression:
                yield from _records(io.BytesIO(inner), len(inner))
        elif whole:
            yield kind, body


def _text(body: bytes, at: int) -> str:
    return body[at + 4 : at + 4 + int.from_bytes(body[at : at + 4], "little")].decode()
