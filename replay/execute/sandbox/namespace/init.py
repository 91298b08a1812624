"""Process 1 of the sandbox. When it exits, the kernel ends every other process inside."""

import errno
import os
import selectors
import stat
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from replay.execute.sandbox.namespace.blueprint import Blueprint
from replay.execute.sandbox.namespace.channel import Channel, unpack_delta
from replay.execute.sandbox.namespace.jobs import Jobs
from replay.execute.sandbox.namespace.rights import Rights
from replay.execute.sandbox.protocol import Limit
from snapshot.restore import apply_delta

_MAX_READ_BYTES = 1 << 30


class Init:
    """The public methods are the caller's requests."""

    def __init__(
        self,
        caller: Channel,
        supervisor: Channel,
        plan: Blueprint,
        rights: Rights,
        last_pid: int | None,
    ) -> None:
        self._caller = caller
        self._supervisor = supervisor
        self._rights = rights
        self._last_pid = last_pid
        self._jobs = Jobs(plan.limits.output_bytes)
        self._has_request = False

    def serve(self) -> None:
        """Until the caller or the supervisor goes, which raises `Closed`."""
        # From here on, whatever could be imported is the steps' to write.
        sys.meta_path.clear()
        self._jobs.selector.register(self._caller.socket, selectors.EVENT_READ, self._on_caller)
        self._jobs.selector.register(
            self._supervisor.socket, selectors.EVENT_READ, self._on_supervisor
        )
        while True:
            self._jobs.pump(None)
            if self._has_request:
                self._has_request = False
                self._caller.serve_one(self)

    def _on_caller(self) -> None:
        self._has_request = True

    def _on_supervisor(self) -> None:
        (limit,) = self._supervisor.receive()
        self._jobs.kill_all(limit)

    def start(
        self,
        argv: Sequence[str],
        cwd: str,
        environment: Mapping[str, str],
        interactive: bool,
        tty: bool,
        pid: int | None,
    ) -> int:
        if pid and self._last_pid is not None:
            with self._rights.raised(), suppress(OSError):
                os.pwrite(self._last_pid, b"%d" % (pid - 1), 0)
        self._jobs.start(argv, cwd, environment, interactive=interactive, tty=tty)
        return len(self._jobs.all) - 1

    def wait(self, index: int, seconds: float) -> tuple[bytes, int | None, Limit | None]:
        job = self._jobs.all[index]
        self._jobs.wait(job, seconds)
        output, job.output = bytes(job.output), bytearray()
        return output, job.exit_code, job.limit

    def send(self, index: int, data: bytes) -> None:
        self._jobs.send(self._jobs.all[index], data)

    def kill(self, index: int) -> None:
        self._jobs.kill(self._jobs.all[index])

    def running(self) -> list[tuple[int, bytes]]:
        return self._jobs.command_lines()

    def resize(self, index: int, columns: int, lines: int) -> None:
        self._jobs.resize(self._jobs.all[index], columns, lines)

    def apply(self, rows: dict[str, Any]) -> None:
        with self._rights.raised():
            apply_delta(unpack_delta(rows), _CallersContent(self._caller), Path("/"))

    def read_file(self, path: str) -> bytes:
        with open(path, "rb", opener=_open_without_waiting) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise OSError(errno.EINVAL, "Not a regular file", path)
            data = file.read(_MAX_READ_BYTES) if not status.st_size else b""
            if max(status.st_size, len(data)) >= _MAX_READ_BYTES:
                raise OSError(errno.EFBIG, os.strerror(errno.EFBIG), path)
            return data or file.read()

    def write_file(self, path: str, data: bytes, new_mode: int) -> None:
        is_new = not os.path.exists(path)
        with suppress(FileExistsError):  # Opening the file then names the obstacle.
            os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb", opener=_open_without_waiting) as file:
            file.write(data)
            file.flush()
            if is_new:
                os.fchmod(file.fileno(), new_mode)

    def remove_file(self, path: str) -> None:
        os.unlink(path)


def _open_without_waiting(path: str, flags: int) -> int:
    """A FIFO would otherwise hold init until a step opens its other end."""
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOCTTY, 0o666)


class _CallersContent:
    def __init__(self, caller: Channel) -> None:
        self._caller = caller

    def get(self, digest: bytes) -> bytes | None:
        data: bytes | None = self._caller.ask(digest)
        return data
