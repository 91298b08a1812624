"""Starts a program in a session of its own, with every signal at its default.

Through the machine's C library, because a Python that was built for old systems, as conda-forge's
is, has an `os.posix_spawn` without `setsid`.
"""

import ctypes
import os
from collections.abc import Sequence

_SET_SIGNAL_DEFAULTS, _SET_SIGNAL_MASK, _SET_SESSION = 0x04, 0x08, 0x80
_OPAQUE_BYTES = 1024  # More than any C library needs for one of these structures.

_libc = ctypes.CDLL(None)


def spawn(program: str, argv: Sequence[str], streams: dict[int, int | str]) -> int:
    """With an empty environment. A stream is a descriptor to copy, or a path to open."""
    words = [os.fsencode(word) for word in argv]
    if any(b"\0" in word for word in words):
        raise ValueError("embedded null byte")
    attributes, actions, signals = (ctypes.create_string_buffer(_OPAQUE_BYTES) for _ in range(3))
    _check(_libc.posix_spawnattr_init(attributes))
    _check(_libc.posix_spawnattr_setsigmask(attributes, signals))
    _libc.sigfillset(signals)
    _check(_libc.posix_spawnattr_setsigdefault(attributes, signals))
    flags = _SET_SIGNAL_DEFAULTS | _SET_SIGNAL_MASK | _SET_SESSION
    _check(_libc.posix_spawnattr_setflags(attributes, flags))
    _check(_libc.posix_spawn_file_actions_init(actions))
    try:
        for number, source in streams.items():
            if isinstance(source, int):
                _check(_libc.posix_spawn_file_actions_adddup2(actions, source, number))
            else:
                path = os.fsencode(source)
                _check(_libc.posix_spawn_file_actions_addopen(actions, number, path, os.O_RDWR, 0))
        pid = ctypes.c_int()
        arguments = (ctypes.c_char_p * (len(words) + 1))(*words)
        environment = (ctypes.c_char_p * 1)()
        path = os.fsencode(program)
        _check(
            _libc.posix_spawn(ctypes.byref(pid), path, actions, attributes, arguments, environment)
        )
        return pid.value
    finally:
        _libc.posix_spawn_file_actions_destroy(actions)


def _check(code: int) -> None:
    if code:
        raise OSError(code, os.strerror(code))
