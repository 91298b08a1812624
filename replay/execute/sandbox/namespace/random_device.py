"""/dev/urandom and /dev/random as a FUSE file, since nothing simpler behaves like them: a plain
file ends and gives each reader the same bytes, and a FIFO gives `dd` short blocks."""

import errno
import os
import random
import stat
import struct
from itertools import count

from replay.execute.sandbox.namespace import linux
from replay.execute.sandbox.namespace.randomness import Randomness

# From <linux/fuse.h>, protocol 7.31.
_GETATTR, _SETATTR, _OPEN, _READ, _WRITE, _RELEASE, _INIT = 3, 4, 14, 15, 16, 18, 26
_UNANSWERED = (2, 36, 42)  # FORGET, INTERRUPT, BATCH_FORGET
_REQUEST = struct.Struct("IIQQIII4x")
_REPLY = struct.Struct("IiQ")
_MAX_WRITE = 4096
_INIT_REPLY = struct.pack("IIIIHHI40x", 7, 31, 0, 0, 0, 0, _MAX_WRITE)
_MODE = stat.S_IFREG | 0o666
_ATTRIBUTES = struct.pack("Q8xQ52xII20x", 1 << 30, 1, _MODE, 1)
_DIRECT_IO = 1


def mount(root: str) -> int | None:
    """Returns the descriptor for `serve`, or None where there is no FUSE to be had."""
    try:
        device = os.open("/dev/fuse", os.O_RDWR)
    except OSError:
        return None
    options = f"fd={device},rootmode={_MODE:o},user_id=0,group_id=0,allow_other"
    try:
        linux.mount("fuse", f"{root}/dev/urandom", linux.MS_NOSUID | linux.MS_NODEV, options)
    except OSError:
        os.close(device)
        return None
    linux.call("mount", f"{root}/dev/urandom", f"{root}/dev/random", None, linux.MS_BIND, None)
    return device


def serve(device: int, randomness: Randomness) -> None:
    """Until the sandbox's mounts are gone."""
    file = _RandomFile(randomness)
    while True:
        try:
            request = os.read(device, 1 << 16)
            _, operation, unique, _, _, _, thread = _REQUEST.unpack_from(request)
            if operation not in _UNANSWERED:
                reply = file.answer(operation, thread, request[_REQUEST.size :])
                error, body = (-errno.ENOSYS, b"") if reply is None else (0, reply)
                os.writev(device, [_REPLY.pack(_REPLY.size + len(body), error, unique), body])
        except FileNotFoundError:  # The reader was interrupted.
            continue
        except OSError:
            return


class _RandomFile:
    def __init__(self, randomness: Randomness) -> None:
        self._randomness = randomness
        self._streams: dict[int, random.Random] = {}
        self._handles = count(1)

    def answer(self, operation: int, thread: int, body: bytes) -> bytes | None:
        if operation == _INIT:
            return _INIT_REPLY
        if operation in (_GETATTR, _SETATTR):
            return _ATTRIBUTES
        if operation == _OPEN:
            handle = next(self._handles)
            self._streams[handle] = self._randomness.stream(thread)
            return struct.pack("QI4x", handle, _DIRECT_IO)
        if operation in (_READ, _WRITE):
            handle, _, size = struct.unpack_from("QQI", body)
            if operation == _WRITE:
                return struct.pack("I4x", size)
            return self._streams[handle].randbytes(size)
        if operation == _RELEASE:
            self._streams.pop(struct.unpack_from("Q", body)[0], None)
            return b""
        return None
