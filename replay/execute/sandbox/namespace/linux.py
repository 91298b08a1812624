"""The system calls that not every build of Python wraps."""

import ctypes
import os
import struct
from collections.abc import Iterable

CLONE_NEWNS = 0x00020000
CLONE_NEWUTS = 0x04000000
CLONE_NEWIPC = 0x08000000
CLONE_NEWUSER = 0x10000000
CLONE_NEWPID = 0x20000000
CLONE_NEWNET = 0x40000000

MS_RDONLY = 0x1
MS_NOSUID = 0x2
MS_NODEV = 0x4
MS_NOEXEC = 0x8
MS_REMOUNT = 0x20
MS_BIND = 0x1000
MS_REC = 0x4000
MS_PRIVATE = 0x40000

PR_SET_DUMPABLE = 4
PR_CAPBSET_DROP = 24
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38

_PR_SET_NAME = 15
_ARGUMENT_BOUNDS = slice(45, 47)  # In /proc/PID/stat, counted from after the name.
_MNT_DETACH = 2
_ADDR_NO_RANDOMIZE = 0x0040000
_CAPABILITY_VERSION_3 = 0x20080522

MACHINE = os.uname().machine
MACHINES = ("x86_64", "aarch64")
_NUMBERS = {
    "add_key": (248, 217),
    "connect": (42, 203),
    "getrandom": (318, 278),
    "io_uring_setup": (425, 425),
    "keyctl": (250, 219),
    "memfd_create": (319, 279),
    "pidfd_getfd": (438, 438),
    "pidfd_open": (434, 434),
    "pivot_root": (155, 41),
    "request_key": (249, 218),
    "seccomp": (317, 277),
    "sendto": (44, 206),
    "socket": (41, 198),
    "syslog": (103, 116),
}

_libc = ctypes.CDLL(None, use_errno=True)

Argument = int | str | bytes | None


def call(function: str, *arguments: Argument, subject: str = "") -> int:
    """Call a C library function that returns -1 and sets errno."""
    result: int = getattr(_libc, function)(*map(_to_c, arguments))
    if result == -1:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code), subject or function)
    return result


def _to_c(argument: Argument) -> ctypes.c_long | bytes | None:
    if isinstance(argument, int):
        return ctypes.c_long(argument)
    return os.fsencode(argument) if isinstance(argument, str) else argument


def number(name: str) -> int:
    return _NUMBERS[name][MACHINES.index(MACHINE)]


def syscall(name: str, *arguments: Argument) -> int:
    return call("syscall", number(name), *arguments, subject=name)


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def mount(kind: str, target: str, flags: int = 0, options: str | None = None) -> None:
    call("mount", kind, target, kind, flags, options, subject=f"mount {kind} on {target}")


def bind(source: str, target: str, *, writable: bool, devices: bool = False) -> None:
    call("mount", source, target, None, MS_BIND | MS_REC, None, subject=f"bind {source}")
    # A user namespace may not lift the source's restrictions. statvfs uses the same bits for them.
    flags = os.statvfs(target).f_flag & (MS_RDONLY | MS_NODEV | MS_NOEXEC) | MS_NOSUID
    flags |= (0 if writable else MS_RDONLY) | (0 if devices else MS_NODEV)
    call("mount", None, target, None, MS_BIND | MS_REMOUNT | flags, None, subject=target)


def detach(target: str) -> None:
    call("umount2", target, _MNT_DETACH)


def fix_addresses() -> None:
    """Programs seed hashes and generators from their own addresses."""
    call("personality", _ADDR_NO_RANDOMIZE)


def rename_process(name: bytes) -> None:
    """As `ps` and `pgrep` show it."""
    call("prctl", _PR_SET_NAME, name, 0, 0, 0)
    with open("/proc/self/stat", "rb") as status:
        start, end = map(int, status.read().rpartition(b")")[2].split()[_ARGUMENT_BOUNDS])
    ctypes.memmove(start, name.ljust(end - start, b"\0"), end - start)


def set_capabilities(permitted: Iterable[int], effective: Iterable[int]) -> None:
    allowed, active = (sum(1 << bit for bit in set(bits)) for bits in (permitted, effective))
    low = 0xFFFFFFFF
    words = struct.pack("6I", active & low, allowed & low, 0, active >> 32, allowed >> 32, 0)
    call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), words)


def write_setting(path: str, value: str) -> None:
    """Kernel settings take their value in a single write."""
    with open(path, "wb", buffering=0) as setting:
        setting.write(value.encode())
