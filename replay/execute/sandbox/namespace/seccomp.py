"""The system calls that steps may not make, and those that the supervisor answers instead."""

import ctypes
import errno
import fcntl
import os
import select
import socket
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from replay.execute.sandbox.namespace import linux

# Namespaces do not confine these: kernel keyrings and the kernel's log. Work that is handed to
# io_uring would pass no filter.
_REFUSED = ("add_key", "keyctl", "request_key", "syslog", "io_uring_setup")

_AUDIT_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_FIRST_X32_NUMBER = 0x40000000
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER_OFFSET, _ARCHITECTURE_OFFSET, _ARGUMENTS_OFFSET = 0, 4, 16
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_SET_MODE_FILTER = 1
_SPEC_ALLOW, _NEW_LISTENER, _WAIT_KILLABLE = 4, 8, 32
_RECEIVE, _SEND, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
_WAKE_ON_SAME_CPU = 1
_CONTINUE = 1
_NOTIFICATION = struct.Struct("QIIiIQ6Q")
_RESPONSE = struct.Struct("QqiI")

_Instruction = tuple[int, int, int, int]


def install_filter() -> int | None:
    """Returns the descriptor for `supervise`, or None where calls cannot be handed over."""
    for flags in (_NEW_LISTENER | _WAIT_KILLABLE, _NEW_LISTENER):  # The first needs Linux 5.19.
        with suppress(OSError):
            return _install(_program(_NOTIFY), flags)
    _install(_program(_ALLOW), 0)
    return None


def _install(program: list[_Instruction], flags: int) -> int:
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    return linux.syscall("seccomp", _SET_MODE_FILTER, flags | _SPEC_ALLOW, header)


def _program(watched: int) -> list[_Instruction]:
    unknown = (_RETURN, 0, 0, _FAIL | errno.ENOSYS)
    program = [
        (_LOAD, 0, 0, _ARCHITECTURE_OFFSET),
        (_IF_EQUAL, 1, 0, _AUDIT_ARCHITECTURES[linux.MACHINE]),
        unknown,
        (_LOAD, 0, 0, _NUMBER_OFFSET),
        (_IF_AT_LEAST, 0, 1, _FIRST_X32_NUMBER),
        unknown,
    ]
    for name in _REFUSED:
        program += [(_IF_EQUAL, 0, 1, linux.number(name)), unknown]
    for name in ("getrandom", "connect"):
        program += [(_IF_EQUAL, 0, 1, linux.number(name)), (_RETURN, 0, 0, watched)]
    # A virtual machine's sockets to its host belong to no network namespace.
    program += _by_argument("socket", 0, socket.AF_VSOCK, _FAIL | errno.EAFNOSUPPORT, _ALLOW)
    program += _by_argument("sendto", 5, 0, _ALLOW, watched)  # Only where it names an address.
    return [*program, (_RETURN, 0, 0, _ALLOW)]


def _by_argument(
    name: str, index: int, value: int, then: int, otherwise: int
) -> list[_Instruction]:
    return [
        (_IF_EQUAL, 0, 4, linux.number(name)),
        (_LOAD, 0, 0, _ARGUMENTS_OFFSET + 8 * index),
        (_IF_EQUAL, 0, 1, value),
        (_RETURN, 0, 0, then),
        (_RETURN, 0, 0, otherwise),
    ]


@dataclass(frozen=True)
class Syscall:
    """A system call in which a step's thread is waiting."""

    thread: int
    arguments: tuple[int, ...]

    def read(self, address: int, count: int) -> bytes:
        with open(f"/proc/{self.thread}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), count, address)

    def write(self, address: int, data: bytes) -> int:
        with open(f"/proc/{self.thread}/mem", "wb", buffering=0) as memory:
            return os.pwrite(memory.fileno(), data, address)

    def borrow(self, descriptor: int) -> int:
        """A copy of one of its descriptors."""
        with open(f"/proc/{self.thread}/status", "rb") as status:
            pid = next(int(line.split()[1]) for line in status if line.startswith(b"Tgid:"))
        process = linux.syscall("pidfd_open", pid, 0)
        try:
            return linux.syscall("pidfd_getfd", process, descriptor, 0)
        finally:
            os.close(process)


Handler = Callable[[Syscall], int | None]
"""Returns the call's result, a negated errno, or None to let the kernel carry it out."""


def supervise(listener: int, handlers: Mapping[str, Handler]) -> None:
    """Answer calls until no process is left. Containment never rests on these answers."""
    by_number = {linux.number(name): handler for name, handler in handlers.items()}
    with suppress(OSError):  # From Linux 6.6; each new process makes at least one call.
        fcntl.ioctl(listener, _SET_FLAGS, _WAKE_ON_SAME_CPU)
    poller = select.poll()
    poller.register(listener, select.POLLIN)
    while poller.poll()[0][1] & select.POLLIN:
        with suppress(OSError):  # The thread was interrupted or killed meanwhile.
            notification = bytearray(_NOTIFICATION.size)
            fcntl.ioctl(listener, _RECEIVE, notification)
            cookie, thread, _, number, _, _, *arguments = _NOTIFICATION.unpack(notification)
            try:
                result = by_number[number](Syscall(thread, tuple(arguments)))
            except (OSError, OverflowError):  # The kernel knows best what to say to a bad call.
                result = None
            reply = (0, 0, _CONTINUE) if result is None else (max(result, 0), min(result, 0), 0)
            fcntl.ioctl(listener, _SEND, _RESPONSE.pack(cookie, *reply))
