"""Runs our own scripts beside the steps, with programs that no step can alter or remove."""

import os
import secrets
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from replay.execute.sandbox.docker.containers import Container
from replay.execute.sandbox.docker.engine import SILENCE_SECONDS
from replay.execute.sandbox.docker.stream import STDOUT
from replay.execute.sandbox.protocol import SandboxUnavailable

LIVE = "/proc/1/root"
"""The files as the steps see them. An absolute link below it would lead into PRISTINE."""
PRISTINE = "/"
"""The files as the image has them, read-only."""

_PING_SECONDS = 10
_ARGUMENT_BYTES = 100_000  # Below the smallest limit that Linux puts on a command line.

TOOL_PATH = "/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/bin"

_SETTINGS = f'export LC_ALL=C TZ=UTC PATH={TOOL_PATH}:"$PATH"; unset TAR_OPTIONS; umask 022'


class ObserverLost(SandboxUnavailable):
    def __init__(self) -> None:
        super().__init__("the container that watches the sandbox stopped answering")


class Observer:
    def __init__(self, start: Callable[[], Container]) -> None:
        self._start = start
        self.container = start()
        self._is_idle = True
        """False while part of a reply is unread."""
        self.errors = ""
        """What the latest script wrote to standard error."""

    def run(self, script: str) -> bytes:
        return b"".join(self.output(script))

    def close(self) -> None:
        self.container.remove()

    def output(self, script: str) -> Iterator[bytes]:
        """As it comes. Read it to its end before running another script."""
        if not self._answers():  # `pkill sh` in a step reaches it too.
            self.container.remove()
            self.container = self._start()
        yield from self._exchange(script, SILENCE_SECONDS)

    def _answers(self) -> bool:
        with suppress(ObserverLost):
            return self._is_idle and not any(self._exchange(":", _PING_SECONDS))
        return False

    def _exchange(self, script: str, seconds: float) -> Iterator[bytes]:
        """Both outputs end with a mark, since the engine keeps no order between them."""
        mark = secrets.token_hex(16)
        end = mark.encode()
        stream = self.container.stream
        stream.set_timeout(seconds)
        self._is_idle = False
        request = f"({_SETTINGS}\n{script}\n) </dev/null; printf {mark}; printf {mark} >&2\n"
        with suppress(OSError):  # Then the reply is missing too.
            stream.send(os.fsencode(request))
        held, errors = b"", bytearray()
        for descriptor, data in stream.frames():
            if descriptor == STDOUT:
                held += data
                yield held[: -len(end)]
                held = held[-len(end) :]
            else:
                errors += data
            if held == end and errors.endswith(end):
                self.errors = errors.removesuffix(end).decode(errors="replace")
                self._is_idle = True
                return
        raise ObserverLost


def argument_batches(paths: Iterable[str]) -> Iterator[str]:
    """Absolute paths as shell words relative to the root, as many at a time as a command takes."""
    words: list[str] = []
    size = 0
    for path in paths:
        words.append(shlex.quote("." + path))
        size += len(os.fsencode(words[-1])) + 9  # Its terminator and its pointer count too.
        if size > _ARGUMENT_BYTES:
            yield " ".join(words)
            words, size = [], 0
    if words:
        yield " ".join(words)
