"""Opens what hides bytes from a search: archives, and git's objects when they travel as files."""

import zlib
from collections.abc import Iterator

from classifiers.patterns import regex
from snapshot.archives import DEFAULT_LIMITS, ArchiveLimits, archive_format, members

_ZLIB_HEADERS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_BUNDLE = regex(rb"# v[23] git bundle\n")
_PACK = b"PACK\0\0\0\2"
_OFFSET_DELTA, _REFERENCE_DELTA = 6, 7
MAX_EXPANSION = 50
"""For packed data that comes in many small pieces, where no total limit would bind."""
_PIECE_BYTES = 4096


def packing(data: bytes) -> str | None:
    """The name of the format, where `unpack` has something to give."""
    if data.startswith(_PACK) or _BUNDLE.match(data):
        return "git pack"
    return "zlib" if data.startswith(_ZLIB_HEADERS) else archive_format(data)


def unpack(
    data: bytes, name: str = "", *, strict: bool = False, limits: ArchiveLimits = DEFAULT_LIMITS
) -> Iterator[tuple[str, bytes]]:
    """Everything inside, at any depth. The options are those of `snapshot.archives.members`."""
    yield from ((name, inner) for inner in _inflate(data))
    for member, content in members(data, name, strict=strict, limits=limits):
        if not archive_format(content):
            yield member, content
        yield from ((member, inner) for inner in _inflate(content))


def _inflate(data: bytes) -> Iterator[bytes]:
    try:
        if data.startswith(_ZLIB_HEADERS):
            yield zlib.decompressobj().decompress(data, len(data) * MAX_EXPANSION)
        elif packing(data) == "git pack" and _PACK in data:
            yield from _pack_objects(data, data.index(_PACK))
    except (zlib.error, IndexError):
        return


def _pack_objects(data: bytes, start: int) -> Iterator[bytes]:
    """Deltas are left unresolved: the text that one adds stands in it as it is."""
    position = start + 12
    left = len(data) * MAX_EXPANSION
    for _ in range(int.from_bytes(data[start + 8 : position])):
        kind = data[position] >> 4 & 7
        for _ in range(2 if kind == _OFFSET_DELTA else 1):
            while data[position] & 0x80:
                position += 1
            position += 1
        position += 20 if kind == _REFERENCE_DELTA else 0
        inflater, pieces = zlib.decompressobj(), []
        while not inflater.eof and left > 0 and position < len(data):
            packed = data[position : position + _PIECE_BYTES]
            pieces.append(inflater.decompress(packed))
            left -= len(pieces[-1])
            position += len(packed) - len(inflater.unused_data)
        yield b"".join(pieces)
        if not inflater.eof:
            return
