"""Seeded bytes in place of the kernel's random ones."""

import hashlib
import random
from collections import Counter
from contextlib import suppress

from replay.execute.sandbox.namespace.seccomp import Syscall

_MAX_CALL_BYTES = (32 << 20) - 1  # As the kernel's own.


class Randomness:
    """Each command line draws from a sequence of its own. So it does not matter which side of a
    pipeline asks first, or which process id it won."""

    def __init__(self) -> None:
        self.reseed(0)

    def reseed(self, seed: int) -> None:
        self._state: tuple[int, Counter[bytes]] = (seed, Counter())

    def stream(self, thread: int) -> random.Random:
        seed, draws = self._state
        name = b""
        with suppress(OSError), open(f"/proc/{thread}/cmdline", "rb", buffering=0) as command:
            name = hashlib.sha256(command.read(1 << 16)).digest()
        draws[name] += 1
        return random.Random(b"%d %d %b" % (seed, draws[name], name))

    def getrandom(self, call: Syscall) -> int | None:
        address, count, *_ = call.arguments
        if not count:
            return None
        return call.write(address, self.stream(call.thread).randbytes(min(count, _MAX_CALL_BYTES)))
