"""Refs and reflogs in the reftable format, as git's Documentation/technical/reftable gives it."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from snapshot import paths
from snapshot.git.cursor import Cursor
from snapshot.git.files import GitFiles, text

_HEADER_BYTES = {1: 24, 2: 28}
_FOOTER_FIELD_BYTES = 44
_MAX_UNPACKED_BYTES = 256 << 20
_DELETED, _ID, _PEELED, _SYMBOLIC = range(4)


class ReflogEntry(NamedTuple):
    old: str
    new: str
    message: str


@dataclass
class RefTable:
    """An empty value hides what an older table holds."""

    refs: dict[str, str] = field(default_factory=dict)
    """Each as its file would have it: an id, or "ref: " and a name."""
    logs: dict[str, dict[bytes, ReflogEntry | None]] = field(default_factory=dict)
    """By ref, then by a key that sorts the newest first."""

    def reflog(self, name: str) -> list[ReflogEntry]:
        entries = (entry for _, entry in sorted(self.logs.get(name, {}).items(), reverse=True))
        # An entry with two null ids only says that the log exists.
        return [entry for entry in entries if entry and (entry.old + entry.new).strip("0")]


def read_stack(files: GitFiles, folder: str) -> RefTable:
    """All the tables that `folder` lists, as one."""
    merged = RefTable()
    listed = paths.join(folder, "tables.list")
    if files.state.get(listed) is None and files.state.listing(folder):
        files.unreadable.add(listed)
    for name in text(files.read(listed) or b"").split():
        key = paths.join(folder, name)
        if (table := files.parse(key, _parse)) is None:
            files.unreadable.add(key)
            continue
        merged.refs.update(table.refs)
        for ref, entries in table.logs.items():
            merged.logs.setdefault(ref, {}).update(entries)
    return merged


def _parse(data: bytes) -> RefTable:
    header = data[: _HEADER_BYTES[data[4]]]
    end = len(data) - len(header) - _FOOTER_FIELD_BYTES
    is_whole = data.startswith(header, end) and zlib.crc32(data[end:-4]).to_bytes(4) == data[-4:]
    if not (header.startswith(b"REFT") and is_whole):
        raise ValueError("not a whole reftable")
    id_bytes = 32 if header[24:] == b"s256" else 20
    table, room = RefTable(), _MAX_UNPACKED_BYTES
    for kind, records in _blocks(data, len(header), end):
        key = b""
        room -= len(records.data)
        while records.at < len(records.data):
            shared = records.varint()
            size, form = divmod(records.varint(), 8)
            key = key[:shared] + records.take(size)
            if (room := room - len(key)) < 0:
                raise ValueError("too large")
            if kind == b"r":
                table.refs[text(key)] = _ref(records, form, id_bytes)
            else:
                entry = _log_entry(records, id_bytes) if form != _DELETED else None
                table.logs.setdefault(text(key[:-9]), {})[key[-8:]] = entry
    return table


def _blocks(data: bytes, header_bytes: int, end: int) -> Iterator[tuple[bytes, Cursor]]:
    """The records of each block of refs ("r") or logs ("g"). The other kinds are indexes."""
    view = memoryview(data)
    start, at = 0, header_bytes  # The first block's length takes in the file's header.
    while at < end:
        kind, body = data[at : at + 1], at + 4
        size = start + int.from_bytes(data[at + 1 : body]) - body
        if size < 2:
            raise ValueError("a block is too short")
        if kind == b"g":
            inflater = zlib.decompressobj()
            packed = view[body : body + 2 * size + 64]
            block = inflater.decompress(packed, size + 1)
            if not inflater.eof:
                raise ValueError("a block is cut short")
            at = body + len(packed) - len(inflater.unused_data)
        else:
            block, at = data[body : body + size], body + size
        if kind in (b"r", b"g"):
            restart_bytes = 3 * int.from_bytes(block[-2:]) + 2
            yield kind, Cursor(block[:-restart_bytes])
        while at < end and not data[at]:  # Padding.
            at += 1
        start = at


def _ref(record: Cursor, form: int, id_bytes: int) -> str:
    record.varint()  # The number of the update.
    if form == _DELETED:
        return ""
    if form == _SYMBOLIC:
        return "ref: " + text(record.take(record.varint()))
    if form not in (_ID, _PEELED):
        raise ValueError("an unknown kind of ref")
    return record.take(id_bytes * (2 if form == _PEELED else 1))[:id_bytes].hex()


def _log_entry(record: Cursor, id_bytes: int) -> ReflogEntry:
    old, new = record.take(id_bytes).hex(), record.take(id_bytes).hex()
    for _name_and_address in range(2):
        record.take(record.varint())
    record.varint()  # The time, and then its zone.
    record.take(2)
    return ReflogEntry(old, new, text(record.take(record.varint())).removesuffix("\n"))
