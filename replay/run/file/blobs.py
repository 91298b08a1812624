"""The content inside a run file: whole if it is small, else in parts that versions share."""

import hashlib
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

import zstandard
from cachetools import LRUCache

from replay.run.file import payloads
from replay.run.file.locks import Key
from snapshot import parts
from snapshot.pack import MAX_CONTENT_BYTES

_CACHED_BYTES = 32 << 20


class Blobs:
    """Writes each object once."""

    def __init__(self) -> None:
        self.names: set[bytes] = set()
        self.size = 0
        """Of what it has written, before compression."""
        self._compressor = zstandard.ZstdCompressor(level=1)

    def has(self, digest: bytes) -> bool:
        return digest in self.names or parts.list_name(digest) in self.names

    def add(self, digest: bytes, data: bytes, append: Callable[[str, bytes], None]) -> None:
        for name, part in parts.split(data, digest):
            if name not in self.names:
                append("blob", name + self._compressor.compress(part))
                self.names.add(name)
                self.size += len(part)


class EmbeddedContent:
    """Reads content when it is asked for."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.places: dict[bytes, tuple[int, int, Key | None]] = {}
        self._decompressor = zstandard.ZstdDecompressor()
        self._parts: LRUCache[bytes, bytes] = LRUCache(_CACHED_BYTES, len)
        self._files: LRUCache[bytes, bytes] = LRUCache(_CACHED_BYTES // 2, len)
        """Several rules and the report each read the same versions."""
        weakref.finalize(self, file.close)

    def has(self, digest: bytes) -> bool:
        return digest in self.places or parts.list_name(digest) in self.places

    def get(self, digest: bytes) -> bytes | None:
        if (data := self._files.get(digest)) is None and (data := self._checked(digest)):
            with suppress(ValueError):  # It is larger than the cache.
                self._files[digest] = data
        return data

    def _checked(self, digest: bytes) -> bytes | None:
        if digest not in self.places:
            return parts.join(digest, self._part)
        data = self._read(digest)
        return data if data is not None and hashlib.sha256(data).digest() == digest else None

    def names_of(self, digest: bytes) -> list[bytes]:
        """The objects that hold this content."""
        return [digest, *(parts.part_names(digest, self._part) or ())]

    def _part(self, name: bytes) -> bytes | None:
        if (data := self._parts.get(name)) is None and (data := self._read(name)):
            with suppress(ValueError):  # It is larger than the cache.
                self._parts[name] = data
        return data

    def _read(self, name: bytes) -> bytes | None:
        if name not in self.places:
            return None
        offset, length, key = self.places[name]
        self._file.seek(offset)
        packed = self._file.read(length)
        try:
            packed = key.decrypt(packed) if key else packed
            return payloads.expand(self._decompressor, packed, MAX_CONTENT_BYTES)
        except (ValueError, zstandard.ZstdError):
            return None
