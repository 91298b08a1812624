"""Text files as people really have them: gzipped, in UTF-16, with a byte-order mark or CRLF."""

import codecs
import gzip
import io
import json
import os
import stat
import zlib
from pathlib import Path
from typing import IO, Any, TextIO

import zstandard

from snapshot.errors import UserError

MAX_EXPANSION = 200
"""How many times its own size a compressed file may grow, once past `FREE_EXPANSION` bytes."""
FREE_EXPANSION = 512 << 20
MAX_WHOLE_TEXT = 64 << 20
"""Characters that `read_text` holds in memory."""

_BUFFER = 1 << 16


def read_text(path: Path) -> str:
    """The whole file, with LF line ends."""
    with open_text(path) as stream:
        text = stream.read(MAX_WHOLE_TEXT + 1)
    if len(text) > MAX_WHOLE_TEXT:
        raise UserError(f"{path} is larger than the limit of {MAX_WHOLE_TEXT >> 20} MB")
    return text


def open_text(path: Path) -> TextIO:
    """A stream of the file's text, with LF line ends. Reading it may raise `UserError` too."""
    return decode(open_bytes(path), str(path))


def open_bytes(path: Path) -> io.BufferedReader:
    """A stream of the file's bytes, unpacked if it is gzip or Zstandard."""
    try:
        file = open(path, "rb", opener=_open_without_waiting)  # noqa: SIM115
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    status = os.fstat(file.fileno())
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISFIFO(status.st_mode)):
        file.close()
        raise UserError(f"cannot read {path}: it is not a file")
    magic = file.peek(4)
    if magic.startswith(b"\x1f\x8b"):
        return guard_unpacking(gzip.GzipFile(fileobj=file), file, str(path), status.st_size)
    if magic.startswith(zstandard.FRAME_HEADER):
        return guard_unpacking(unpack_zstandard(file), file, str(path), status.st_size)
    return file


def unpack_zstandard(packed: IO[bytes]) -> Any:
    return zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)


def guard_unpacking(unpacked: Any, file: IO[bytes], name: str, size: int) -> io.BufferedReader:
    """Turns damage and runaway growth of `unpacked` into messages. Closing closes `file` too."""
    limit = max(FREE_EXPANSION, MAX_EXPANSION * size)
    return io.BufferedReader(_Unpacking(unpacked, file, name, limit), _BUFFER)


def decode(data: io.BufferedReader, name: str) -> TextIO:
    encoding = json.detect_encoding(data.peek(4)[:4])
    checked = io.BufferedReader(_Checking(data, name, encoding), _BUFFER)
    # Only a character cut off by the end of the file gets past the check to be replaced.
    return io.TextIOWrapper(checked, encoding, errors="replace")


def _open_without_waiting(path: str, flags: int) -> int:
    """A named pipe that nobody writes to then reads as empty, instead of hanging."""
    descriptor = os.open(path, flags | getattr(os, "O_NONBLOCK", 0))
    if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
        os.set_blocking(descriptor, True)
    return descriptor


class _Unpacking(io.RawIOBase):
    def __init__(self, unpacked: Any, file: IO[bytes], name: str, limit: int) -> None:
        self._unpacked, self._file, self._name, self._limit = unpacked, file, name, limit
        self._total = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._unpacked.readinto(buffer)
        except (OSError, EOFError, zlib.error, zstandard.ZstdError) as error:
            raise UserError(f"{self._name}: the compressed data is damaged ({error})") from error
        self._total += count
        if self._total > self._limit:
            raise UserError(
                f"{self._name} unpacks to more than {self._limit >> 20} MB; "
                "if that is right, unpack it first"
            )
        return count

    def close(self) -> None:
        self._unpacked.close()
        self._file.close()
        super().close()


class _Checking(io.RawIOBase):
    """Passes bytes through, and names the line of the first that is not text."""

    def __init__(self, data: io.BufferedReader, name: str, encoding: str) -> None:
        self._data, self._name = data, name
        self._decoder = codecs.getincrementaldecoder(encoding)()
        self._line = 1

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._data.readinto(buffer)
            self._line += self._decoder.decode(bytes(buffer[:count])).count("\n")
        except UnicodeDecodeError as error:
            line = self._line + error.object[: error.start].count(b"\n")
            raise UserError(
                f"{self._name}, line {line}: not valid {error.encoding.upper()} text; "
                "save it as UTF-8"
            ) from error
        except OSError as error:
            raise UserError(f"cannot read {self._name}: {error.strerror}") from error
        return count

    def close(self) -> None:
        self._data.close()
        super().close()
