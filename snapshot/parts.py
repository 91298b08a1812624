"""Cuts large content into parts that its versions share. docs/run-file.md gives the format.

Cuts follow the content (FastCDC), so an edit changes only the parts that it touches. The list of
their digests is cut in the same way until it is short, or it would be written anew for each edit.
"""

import hashlib
import struct
from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

import xxhash

from snapshot.pack import DIGEST_BYTES, MAX_CONTENT_BYTES

if TYPE_CHECKING:
    from pyfastcdc import FastCDC

MAX_WHOLE_BYTES = 32 << 10

_LARGE_BYTES = 2 << 20
_PART_BYTES, _LARGE_PART_BYTES, _LIST_PART_BYTES = 16 << 10, 64 << 10, 512
_COMPARED_PART_BYTES = 2 << 10
_MAX_LIST_BYTES = 8 << 20
_MAX_DEPTH = 8

Fetch = Callable[[bytes], bytes | None]
"""An object by its name, unchecked."""


def list_name(digest: bytes) -> bytes:
    """Where the list of that content's parts is kept. No content can be made to have this name."""
    return digest[::-1]


def split(data: bytes, digest: bytes) -> Iterator[tuple[bytes, bytes | memoryview]]:
    """The objects that hold `data`, by name. Each comes after those that it names."""
    if len(data) <= MAX_WHOLE_BYTES:
        yield digest, data
        return
    average = _LARGE_PART_BYTES if len(data) > _LARGE_BYTES else _PART_BYTES
    depth = 0
    while len(data) > _LIST_PART_BYTES:
        names = []
        for part in _cutter(average).cut_buf(data):
            names.append(hashlib.sha256(part.data).digest())
            yield names[-1], part.data
        data, average, depth = b"".join(names), _LIST_PART_BYTES, depth + 1
    yield list_name(digest), bytes([depth]) + data


def join(digest: bytes, fetch: Fetch) -> bytes | None:
    """The content from its parts, checked against the digest. None if any is absent or damaged."""
    names = _walk(digest, fetch, [])
    data = None if names is None else _joined(names, fetch, MAX_CONTENT_BYTES)
    return data if data is not None and hashlib.sha256(data).digest() == digest else None


def part_names(digest: bytes, fetch: Fetch) -> list[bytes] | None:
    """All the objects that `join` would read. It reads only the lists among them."""
    lists = [list_name(digest)]
    names = _walk(digest, fetch, lists)
    return None if names is None else lists + names


def new_spans(before: bytes, after: bytes) -> Iterator[tuple[int, int]]:
    """The start and end of each stretch of `after` that `before` lacks, to within a few KiB."""
    cut = _cutter(_COMPARED_PART_BYTES).cut_buf
    known = {xxhash.xxh3_128_digest(part.data) for part in cut(before)}
    for is_known, run in groupby(cut(after), lambda p: xxhash.xxh3_128_digest(p.data) in known):
        if not is_known:
            stretch = list(run)
            yield stretch[0].offset, stretch[-1].offset + stretch[-1].length


def _walk(digest: bytes, fetch: Fetch, lists: list[bytes]) -> list[bytes] | None:
    top = fetch(list_name(digest))
    if not top or not 0 < top[0] <= _MAX_DEPTH:
        return None
    names = _names_in(top[1:])
    for _ in range(top[0] - 1):
        if names is None:
            break
        lists += names
        names = _names_in(_joined(names, fetch, _MAX_LIST_BYTES))
    return names


def _names_in(data: bytes | None) -> list[bytes] | None:
    if data is None or len(data) % DIGEST_BYTES or len(data) > _MAX_LIST_BYTES:
        return None
    return [name for (name,) in struct.iter_unpack(f"{DIGEST_BYTES}s", data)]


def _joined(names: list[bytes], fetch: Fetch, limit: int) -> bytes | None:
    found = []
    for name in names:
        if not (part := fetch(name)) or (limit := limit - len(part)) < 0:
            return None
        found.append(part)
    return b"".join(found)


@cache
def _cutter(average_bytes: int) -> "FastCDC":
    from pyfastcdc import FastCDC

    return FastCDC(average_bytes)
