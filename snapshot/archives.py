"""The files inside archives and compressed streams, found by content and with bounded expansion."""

import bz2
import gzip
import io
import lzma
import posixpath
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, cast

import zstandard

SEPARATOR = "!"
"""Between the name of an inner archive and the name of its member."""

_SIGNATURES = (
    (b"\x1f\x8b\x08", "gzip"),
    (b"\xfd7zXZ\x00", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"PK\x03\x04", "zip"),
    (b"PK\x05\x06", "zip"),
)
_BZIP2_BLOCK_OR_END = (b"1AY&SY", b"\x17rE8P\x90")
_SHORT_TAR_SUFFIXES = (".tgz", ".tbz2", ".tbz", ".txz", ".tzst")
_STREAM_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd")
# zstd can expand its input about 32,000 times, so one piece yields at most some 32 MiB.
_ZSTD_PIECE_BYTES = 1024
_DECODING_ERRORS = (
    EOFError,
    IndexError,
    OSError,
    OverflowError,
    RecursionError,
    ValueError,
    lzma.LZMAError,
    struct.error,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    zstandard.ZstdError,
)


class ArchiveError(Exception):
    """An archive could not be read to its end."""


class DamagedArchive(ArchiveError):
    """It is cut short or garbled."""


class SealedArchive(ArchiveError):
    """It is encrypted, or packed by a method that cannot be read here."""


class OversizedArchive(ArchiveError):
    """It expands beyond the limits."""


@dataclass(frozen=True)
class ArchiveLimits:
    total_bytes: int = 256 << 20
    members: int = 100_000
    depth: int = 6
    """Layers of packing; a .tar.gz has two."""


DEFAULT_LIMITS = ArchiveLimits()


def archive_format(data: bytes) -> str | None:
    """One of tar, zip, gzip, bzip2, xz and zstd; None for anything else."""
    for signature, name in _SIGNATURES:
        if data.startswith(signature):
            return name
    if data.startswith(b"BZh") and data[4:10] in _BZIP2_BLOCK_OR_END:
        return "bzip2"
    return "tar" if data[257:263] in (b"ustar\0", b"ustar ") else None


def members(
    data: bytes, name: str = "", *, strict: bool = False, limits: ArchiveLimits = DEFAULT_LIMITS
) -> Iterator[tuple[str, bytes]]:
    """The name and content of each regular file inside; nothing if `data` is no archive.

    An inner archive is given itself, and then its members as `inner.zip!member`. The one file in a
    compressed stream is named after `name`. Where reading cannot go on, this stops, or with
    `strict` raises an `ArchiveError`. Damage to an inner archive is no damage to the outer one.
    """
    try:
        yield from _Reader(limits).walk(data, posixpath.basename(name), depth=1)
    except ArchiveError:
        if strict:
            raise


class _Reader:
    """Holds what is left of the limits, for all layers together."""

    def __init__(self, limits: ArchiveLimits) -> None:
        self._limits = limits
        self._bytes_left = limits.total_bytes
        self._members_left = limits.members

    def walk(self, data: bytes, name: str, depth: int) -> Iterator[tuple[str, bytes]]:
        kind = archive_format(data)
        if kind is None:
            return
        if depth > self._limits.depth:
            raise OversizedArchive(f"it is packed more than {self._limits.depth} times over")
        for member, content in self._open(kind, data, name):
            if kind not in ("tar", "zip") and archive_format(content):
                yield from self.walk(content, member, depth + 1)
                continue
            yield member, content
            with suppress(DamagedArchive, SealedArchive):
                for inner, nested in self.walk(content, posixpath.basename(member), depth + 1):
                    yield member + SEPARATOR + inner, nested

    def _open(self, kind: str, data: bytes, name: str) -> Iterator[tuple[str, bytes]]:
        try:
            if kind == "tar":
                yield from self._tar(data)
            elif kind == "zip":
                yield from self._zip(data)
            else:
                yield _unpacked_name(name), self._stream(kind, data)
        except _DECODING_ERRORS as error:
            raise DamagedArchive(f"its {kind} data is damaged ({error})") from error
        except RuntimeError as error:
            raise SealedArchive("it is encrypted, or packed by an unknown method") from error

    def _tar(self, data: bytes) -> Iterator[tuple[str, bytes]]:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            for info in archive:
                self._count_member()
                if info.isreg() and (stream := archive.extractfile(info)):
                    # Only a sparse member can be larger than the bytes that hold it.
                    content = self._read(stream) if info.issparse() else stream.read()
                    yield info.name.removeprefix("./"), content
            # tarfile takes a cut or garbled header for the end of the archive.
            if data[archive.offset : archive.offset + tarfile.BLOCKSIZE] != bytes(512):
                raise EOFError("the end marker is missing")

    def _zip(self, data: bytes) -> Iterator[tuple[str, bytes]]:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for info in archive.infolist():
                self._count_member()
                if not info.is_dir():
                    with archive.open(info) as stream:
                        yield info.filename, self._read(stream)

    def _stream(self, kind: str, data: bytes) -> bytes:
        if kind == "zstd":
            return self._zstd(data)
        source = io.BytesIO(data)
        if kind == "gzip":
            return self._read(cast(IO[bytes], gzip.GzipFile(fileobj=source)))
        return self._read(bz2.BZ2File(source) if kind == "bzip2" else lzma.LZMAFile(source))

    def _zstd(self, data: bytes) -> bytes:
        """Frame by frame, because the library's stream reader accepts a cut-off frame."""
        pieces = []
        position = 0
        while position < len(data):
            frame = zstandard.ZstdDecompressor().decompressobj()
            while not frame.eof:
                packed = data[position : position + _ZSTD_PIECE_BYTES]
                if not packed:
                    raise EOFError("the last frame is cut short")
                position += len(packed)
                pieces.append(self._charge(frame.decompress(packed)))
            position -= len(frame.unused_data)
        return b"".join(pieces)

    def _read(self, stream: IO[bytes]) -> bytes:
        pieces = []
        while piece := stream.read(1 << 16):
            pieces.append(self._charge(piece))
        return b"".join(pieces)

    def _charge(self, piece: bytes) -> bytes:
        self._bytes_left -= len(piece)
        if self._bytes_left < 0:
            raise OversizedArchive(f"it expands to more than {self._limits.total_bytes:,} bytes")
        return piece

    def _count_member(self) -> None:
        self._members_left -= 1
        if self._members_left < 0:
            raise OversizedArchive(f"it has more than {self._limits.members:,} members")


def _unpacked_name(name: str) -> str:
    stem, suffix = posixpath.splitext(name)
    if suffix in _SHORT_TAR_SUFFIXES:
        return stem + ".tar"
    return stem if suffix in _STREAM_SUFFIXES else name
