"""File content, found by its SHA-256 digest."""

import hashlib
from typing import Protocol

import xxhash

from snapshot.entry import Entry


class Content(Protocol):
    def get(self, digest: bytes) -> bytes | None:
        """The bytes, or None where they were not kept."""


class ContentSink(Content, Protocol):
    def put(self, data: bytes) -> bytes:
        """Keep the bytes and return their digest."""


class MemoryContent:
    def __init__(self) -> None:
        self._by_digest: dict[bytes, bytes] = {}

    def get(self, digest: bytes) -> bytes | None:
        return self._by_digest.get(digest)

    def put(self, data: bytes) -> bytes:
        digest = hashlib.sha256(data).digest()
        self._by_digest[digest] = data
        return digest


class ChainedContent:
    """Asks each source in turn."""

    def __init__(self, *sources: Content) -> None:
        self._sources = sources

    def get(self, digest: bytes) -> bytes | None:
        for source in self._sources:
            if (data := source.get(digest)) is not None:
                return data
        return None


def content_of(entry: Entry, content: Content) -> bytes | None:
    """The bytes of a file, or None where they were not kept. An empty one needs no keeping."""
    return content.get(entry.digest) if entry.size else b""


def file_entry(
    data: bytes, sink: ContentSink, mode: int = 0o644, uid: int = 0, gid: int = 0
) -> Entry:
    """The entry of a file that exists only as bytes, which are put in `sink`."""
    return Entry("file", mode, uid, gid, len(data), xxhash.xxh3_128_digest(data), sink.put(data))
