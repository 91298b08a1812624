"""One append-only file of compressed blocks. docs/run-file.md gives the layout."""

import fcntl
import os
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import xxhash
import zstandard

from snapshot.chunks import CHUNK_BYTES, read_chunks, write_at

DIGEST_BYTES = 32
MAX_CONTENT_BYTES = 1 << 30

_MAGIC = b"RPB1"
_CHECKED = struct.Struct("<IIQ")  # Objects, payload bytes, the payload's checksum.
_HEADER = struct.Struct("<4sQIIQ")  # Magic, the checksum of what follows, then the fields above.
_ROW_BYTES = DIGEST_BYTES + 4
_MAX_OBJECTS = 1 << 16
# On source code, level 3 saves a twentieth more, and takes up to twice as long.
_PARAMETERS = zstandard.ZstdCompressionParameters.from_level(
    1, window_log=20, hash_log=16, min_match=6
)


class Compressed(NamedTuple):
    """What a block will hold."""

    table: bytes
    payload: bytes

    @classmethod
    def of(cls, objects: Mapping[bytes, bytes]) -> "Compressed":
        sizes = struct.pack(f"<{len(objects)}I", *map(len, objects.values()))
        compressor = zstandard.ZstdCompressor(compression_params=_PARAMETERS)
        return cls(b"".join(objects) + sizes, compressor.compress(b"".join(objects.values())))


@dataclass(eq=False, slots=True)
class Block:
    pack: "Pack"
    payload_at: int
    payload_bytes: int
    checksum: int
    table: bytes
    """Every name, then every size."""
    intact: bool | None = None
    """None until the payload has been checked."""

    def names(self) -> tuple[bytes, ...]:
        return struct.unpack_from("32s" * (len(self.table) // _ROW_BYTES), self.table)

    def is_intact(self) -> bool:
        if self.intact is None:
            checksum = xxhash.xxh3_64()
            try:
                for chunk in self._payload():
                    checksum.update(chunk)
            except OSError:
                return False
            self.intact = checksum.intdigest() == self.checksum
        return self.intact

    def objects(self) -> dict[bytes, bytes]:
        """By name. Empty if the payload is damaged."""
        count = len(self.table) // _ROW_BYTES
        sizes = struct.unpack_from(f"<{count}I", self.table, count * DIGEST_BYTES)
        payload = b"".join(self._payload())
        self.intact = xxhash.xxh3_64_intdigest(payload) == self.checksum
        if not self.intact or sum(sizes) > MAX_CONTENT_BYTES:
            return {}
        try:
            data = zstandard.ZstdDecompressor().stream_reader(payload).read(sum(sizes))
        except zstandard.ZstdError:
            return {}
        spans = zip(self.names(), sizes, accumulate(sizes), strict=True)
        return {name: data[end - size : end] for name, size, end in spans}

    def _payload(self) -> Iterator[bytes]:
        return read_chunks(self.pack.descriptor, self.payload_at, self.payload_bytes)


class Pack:
    """Stays open, so that it can be read even after its name is deleted."""

    def __init__(self, path: Path, flags: int = os.O_RDONLY) -> None:
        self.path = path
        self.descriptor = os.open(path, flags | os.O_NOFOLLOW, 0o600)
        self.blocks: list[Block] = []
        self.end = 0
        """Where the last whole block ends."""
        self.pinned = False
        self._searched_size = 0

    def size(self) -> int:
        return os.fstat(self.descriptor).st_size

    def is_in_place(self) -> bool:
        try:
            return os.path.samestat(os.lstat(self.path), os.fstat(self.descriptor))
        except OSError:
            return False

    def is_sound(self) -> bool:
        """Whether it has blocks, all intact, and nothing between or after them."""
        used = sum(_HEADER.size + len(block.table) + block.payload_bytes for block in self.blocks)
        return 0 < used == self.size() and all(map(Block.is_intact, self.blocks))

    def pin(self) -> bool:
        """Keep garbage collection away until the pack is closed. False if it is too late."""
        if not self.pinned:
            self.pinned = try_lock(self.descriptor, fcntl.LOCK_SH) and self.is_in_place()
        return self.pinned

    def read_new_blocks(self) -> list[Block]:
        """The whole blocks that have appeared since the last call, also those after damage."""
        size = self.size()
        known = len(self.blocks)
        at = self.end
        while at < size:
            if block := self._block_at(at, size):
                self.blocks.append(block)
                at = self.end = block.payload_at + block.payload_bytes
            elif size == self._searched_size:
                break
            else:
                at = self._next_magic(at + 1, size)
        self._searched_size = size
        return self.blocks[known:]

    def append(self, descriptor: int, compressed: Compressed) -> Block:
        """Write one block through a writable descriptor. The header goes last and commits it."""
        table, payload = compressed
        payload_at = self.end + _HEADER.size + len(table)
        at = write_at(descriptor, payload, payload_at)
        checksum = xxhash.xxh3_64_intdigest(payload)
        block = Block(self, payload_at, len(payload), checksum, table, intact=True)
        checked = _CHECKED.pack(len(table) // _ROW_BYTES, len(payload), checksum) + table
        seal = struct.pack("<Q", xxhash.xxh3_64_intdigest(checked, seed=self.end))
        write_at(descriptor, _MAGIC + seal + checked, self.end)
        self.blocks.append(block)
        self.end = at
        return block

    def close(self) -> None:
        os.close(self.descriptor)

    def _block_at(self, at: int, size: int) -> Block | None:
        header = os.pread(self.descriptor, _HEADER.size, at)
        if len(header) < _HEADER.size:
            return None
        magic, seal, count, payload_bytes, checksum = _HEADER.unpack(header)
        payload_at = at + _HEADER.size + count * _ROW_BYTES
        if magic != _MAGIC or count > _MAX_OBJECTS or payload_at + payload_bytes > size:
            return None
        table = os.pread(self.descriptor, count * _ROW_BYTES, at + _HEADER.size)
        # Seeding with the offset keeps a stored copy of a pack from passing for blocks of this one.
        if seal != xxhash.xxh3_64_intdigest(header[-_CHECKED.size :] + table, seed=at):
            return None
        return Block(self, payload_at, payload_bytes, checksum, table)

    def _next_magic(self, start: int, size: int) -> int:
        for at in range(start, size, CHUNK_BYTES):
            found = os.pread(self.descriptor, CHUNK_BYTES + len(_MAGIC), at).find(_MAGIC)
            if found >= 0:
                return at + found
        return size


def try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
