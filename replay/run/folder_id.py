"""Tells a folder from every other on this machine, whatever it is called."""

import ctypes
import os
import struct

_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_SIZE, _BTIME_OFFSET = 256, 80


def folder_id(path: str | os.PathLike[str]) -> str | None:
    """It survives a rename and a reboot, but no copy. None if there is no such folder.

    The device's number is left out because it can change with each mount. The time of birth is
    in because a deleted folder's inode is soon given to a new one.
    """
    if not os.path.isdir(path):
        return None
    status = os.stat(path)
    return f"{status.st_ino}:{getattr(status, 'st_birthtime', None) or _linux_birth(path)}"


def _linux_birth(path: str | os.PathLike[str]) -> str:
    """Python's `stat` does not give it. Zero where the file system keeps none."""
    answer = ctypes.create_string_buffer(_STATX_SIZE)
    if statx := getattr(ctypes.CDLL(None), "statx", None):
        statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, answer)
    return "{}.{:09}".format(*struct.unpack_from("qI", answer, _BTIME_OFFSET))
