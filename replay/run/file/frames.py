"""Frames and the hash chain that links them."""

import hashlib
import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from snapshot.errors import UserError

FORMAT = "replay-run"
VERSION = 2
MAX_PAYLOAD_BYTES = 1 << 30

# The msgpack array [kind, check, payload, chain], in one fixed encoding so that no bit is free.
_OPENING = struct.Struct(">2s4scIcI")
_CHAIN_PREFIX = b"\xc4\x20"
_CLOSING_SIZE = len(_CHAIN_PREFIX) + 32
_MAGIC = b"\x94\xa4head\xce"


class DamagedRun(UserError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path} is a damaged run: {cause}. Use another copy of the file.")
        self.cause = cause


class Frame(NamedTuple):
    kind: str
    payload: bytes
    chain: bytes
    offset: int
    """Where the payload starts in the file."""

    @property
    def end(self) -> int:
        return self.offset + len(self.payload) + _CLOSING_SIZE


def is_run_file(path: Path) -> bool:
    """Whether the file starts as a run does, if with a damaged byte or without its header."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return starts_as_run(file.read(_OPENING.size))


def starts_as_run(data: bytes) -> bool:
    start = data[: _OPENING.size]
    if start == _opening(start[2:6], int.from_bytes(start[-4:], "big")):
        return True
    return sum(a == b for a, b in zip(start, _MAGIC, strict=False)) >= len(_MAGIC) - 1


def encode_frame(kind: str, payload: bytes, previous: bytes) -> tuple[bytes, bytes]:
    """The frame's bytes, and its link in the chain."""
    name = kind.encode()
    chain = _link(previous, name, payload)
    return b"".join((_opening(name, len(payload)), payload, _CHAIN_PREFIX, chain)), chain


def read_frames(file: BinaryIO, path: Path) -> Iterator[Frame]:
    """Every whole frame. A last one that was still being written is left out."""
    size = os.fstat(file.fileno()).st_size
    chain, offset, number = b"", 0, 1
    while len(opening := file.read(_OPENING.size)) == _OPENING.size:
        _, name, _, _, _, length = _OPENING.unpack(opening)
        where = f"frame {number}, at byte {offset},"
        # The length has its own check: else damage to it would pass for a cut-off recording.
        if opening != _opening(name, length) or length > MAX_PAYLOAD_BYTES:
            raise DamagedRun(path, f"{where} does not start as a frame does")
        if offset + _OPENING.size + length + _CLOSING_SIZE > size:
            return
        payload = file.read(length)
        chain = _link(chain, name, payload)
        if file.read(_CLOSING_SIZE) != _CHAIN_PREFIX + chain:
            raise DamagedRun(path, f"{where} breaks the hash chain")
        frame = Frame(name.decode("latin-1"), payload, chain, offset + _OPENING.size)
        yield frame
        offset, number = frame.end, number + 1


def _opening(name: bytes, length: int) -> bytes:
    check = zlib.crc32(name + length.to_bytes(4, "big"))
    return _OPENING.pack(b"\x94\xa4", name, b"\xce", check, b"\xc6", length)


def _link(previous: bytes, name: bytes, payload: bytes) -> bytes:
    digest = hashlib.sha256(previous + name)
    digest.update(payload)
    return digest.digest()
