"""Changes a file's content under the programs that hold it open, and loses no appended line."""

import fcntl
import os

from replay.undo.plan import CHANGED_SINCE, Obstacle
from snapshot.chunks import write_at


def rewrite(descriptor: int, old: bytes, new: bytes) -> None:
    """Turn `old` into `new`. What has been appended since `old` was read stays at the end."""
    if _read(descriptor, 0, len(old)) != old:
        raise Obstacle(CHANGED_SINCE)
    if len(new) >= len(old):
        end = _reserve(descriptor, len(new) - len(old)) if len(new) > len(old) else len(old)
        write_at(descriptor, new + _read(descriptor, len(old), end - len(new)), 0)
        return
    write_at(descriptor, new, 0)
    read, written = len(old), len(new)
    while more := _read(descriptor, read, os.fstat(descriptor).st_size - read):
        write_at(descriptor, more, written)
        read, written = read + len(more), written + len(more)
    os.ftruncate(descriptor, written)


def is_torn(found: bytes, old: bytes, new: bytes) -> bool:
    """Whether a kill in the middle of `rewrite` left this."""
    is_padded = found.startswith(old) and not found[len(old) :].strip(b"\0")
    return is_padded or found == new + old[len(new) :]


def _reserve(descriptor: int, size: int) -> int:
    """Appending claims the room at a stroke, so that other writers go on after it. A disk that
    is full shows here, before anything is overwritten. Returns where the room ends."""
    flags = fcntl.fcntl(descriptor, fcntl.F_GETFL)
    fcntl.fcntl(descriptor, fcntl.F_SETFL, flags | os.O_APPEND)
    written = os.write(descriptor, bytes(size))
    fcntl.fcntl(descriptor, fcntl.F_SETFL, flags)
    end = os.lseek(descriptor, 0, os.SEEK_CUR)
    if written < size:
        os.ftruncate(descriptor, end - written)
        raise Obstacle("its disk is full")
    return end


def _read(descriptor: int, offset: int, size: int) -> bytes:
    return os.pread(descriptor, size, offset) if size > 0 else b""
