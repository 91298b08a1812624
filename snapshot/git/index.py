"""The index, as gitformat-index(5) gives it: versions 2 to 4, split and sparse.

Dulwich skips the shared part of a split index, and misreads long names.
"""

import struct
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from snapshot import paths
from snapshot.entry import Entry
from snapshot.git.cursor import Cursor
from snapshot.git.files import GitFiles, text
from snapshot.git.objects import Objects

_STAT_BYTES = 40
_MTIME_AND_SIZE = struct.Struct(">8xII20xI")
_EXTENDED_FLAGS = 0x4000
_MAX_NAME_BYTES = 1 << 30
"""In all. Version 4 can repeat a long name at little cost."""


class _Index(NamedTuple):
    entries: list[tuple[str, str]]
    blobs: dict[str, str]
    extensions: dict[bytes, bytes]
    starts: dict[str, int]
    """Where each entry lies in the file."""


def read_index(files: GitFiles, git_dir: str, objects: Objects, id_bytes: int) -> Mapping[str, str]:
    key = paths.join(git_dir, "index")
    index = files.parse(key, _parse, id_bytes)
    if index is None:
        return {}
    blobs = index.blobs
    link = index.extensions.get(b"link", b"")
    if any(link[:id_bytes]):
        shared_key = paths.join(git_dir, f"sharedindex.{link[:id_bytes].hex()}")
        if (shared := files.parse(shared_key, _parse, id_bytes)) is None:
            files.unreadable.add(shared_key)
            return {}
        try:
            blobs = _merged(shared, index, link[id_bytes:])
        except (ValueError, StopIteration):
            files.unreadable.add(key)
            return {}
    return dict(_expanded(blobs, objects)) if b"sdir" in index.extensions else blobs


def is_fresh(files: GitFiles, git_dir: str, id_bytes: int, path: str, entry: Entry) -> bool:
    """Whether the file has the time and size that it had when git last read it."""
    key = paths.join(git_dir, "index")
    index, own = files.parse(key, _parse, id_bytes), files.state.get(key)
    # A file that is no older than the index may have changed again in the same clock tick.
    if not index or not own or path not in index.starts or entry.mtime_ns >= own.mtime_ns:
        return False
    cached = _MTIME_AND_SIZE.unpack_from(files.parse(key, bytes) or b"", index.starts[path])
    return cached == (*divmod(entry.mtime_ns, 10**9), entry.size)


def _parse(data: bytes, id_bytes: int) -> _Index:
    signature, version, count = struct.unpack_from(">4sII", data)
    if signature != b"DIRC" or version not in (2, 3, 4):
        raise ValueError("not an index")
    fixed = struct.Struct(f">{_STAT_BYTES}x{id_bytes}sH")
    cursor, entries, name, room = Cursor(data, 12), [], b"", _MAX_NAME_BYTES
    starts = {}
    for _ in range(count):
        start = cursor.at
        id, flags = fixed.unpack_from(data, start)
        cursor.at += fixed.size + (2 if flags & _EXTENDED_FLAGS else 0)
        if version == 4:
            name = name[: max(len(name) - cursor.varint(), 0)] + cursor.until_nul()
        else:
            name = cursor.until_nul()
            cursor.at += (start - cursor.at) % 8
        if (room := room - len(name)) < 0:
            raise ValueError("the names are too long")
        entries.append((path := text(name), id.hex()))
        starts[path] = start
    extensions = {}
    while cursor.at < len(data) - id_bytes:
        signature = cursor.take(4)
        body = cursor.take(cursor.number(4))
        if signature in (b"link", b"sdir"):
            extensions[signature] = body
        elif not signature[:1].isupper():
            raise ValueError("an extension that may not be ignored is unknown")
    return _Index(entries, dict(entries), extensions, starts)


def _merged(shared: _Index, own: _Index, bitmaps: bytes) -> dict[str, str]:
    """The first of the own entries replace shared ones, and have no names. The rest are added."""
    cursor, size = Cursor(bitmaps), len(shared.entries)
    deleted, replaced = (set(_set_bits(cursor, size)) if bitmaps else set() for _ in range(2))
    fresh = iter(own.entries)
    blobs = {}
    for position, (path, id) in enumerate(shared.entries):
        id = next(fresh)[1] if position in replaced else id
        if position not in deleted:
            blobs[path] = id
    return blobs | dict(fresh)


def _set_bits(cursor: Cursor, limit: int) -> Iterator[int]:
    """Of an EWAH bitmap: each marker word gives a run of equal words, and how many plain follow."""
    cursor.take(4)
    words = Cursor(cursor.take(8 * cursor.number(4)))
    cursor.take(4)
    position = 0
    while words.at < len(words.data) and position < limit:
        marker = words.number(8)
        run = 64 * (marker >> 1 & 0xFFFFFFFF)
        if marker & 1:
            yield from range(position, min(position + run, limit))
        position += run
        for _ in range(marker >> 33):
            word = words.number(8)
            yield from (position + bit for bit in range(word.bit_length()) if word >> bit & 1)
            position += 64


def _expanded(blobs: Mapping[str, str], objects: Objects) -> Iterator[tuple[str, str]]:
    """A sparse index holds a folder that is not checked out as one entry, for its tree."""
    for path, id in blobs.items():
        if path.endswith("/"):
            below = objects.tree_changes(None, id)
            yield from ((path + name, blob) for name, _, blob in below if blob)
        else:
            yield path, id
