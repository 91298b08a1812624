"""Init's commands: starts them, collects their output, and ends them."""

import os
import selectors
import shutil
import signal
import termios
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from replay.execute.sandbox.namespace.blueprint import TRAMPOLINE
from replay.execute.sandbox.namespace.spawn import spawn
from replay.execute.sandbox.protocol import Limit

_CHUNK_BYTES = 1 << 20
_WINDOW = (24, 80)
_CANNOT_START = 127
_KILL_SECONDS = 5


@dataclass
class SandboxJob:
    pid: int = 0
    older_sessions: frozenset[int] = frozenset()
    reader: int | None = None
    writer: int | None = None
    output: bytearray = field(default_factory=bytearray)
    output_bytes: int = 0
    unsent: bytes = b""
    exit_code: int | None = None
    limit: Limit | None = None


class Jobs:
    def __init__(self, max_output_bytes: int) -> None:
        self.selector = selectors.DefaultSelector()
        """Each descriptor's data is what to call when it is ready."""
        self.all: list[SandboxJob] = []
        self._proc = os.open("/proc", os.O_RDONLY)  # Steps may lock the folder above it.
        self._running: dict[int, SandboxJob] = {}
        self._max_output_bytes = max_output_bytes
        self._wakeups, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self.selector.register(self._wakeups, selectors.EVENT_READ, self._reap)

    def pump(self, seconds: float | None) -> None:
        for key, _ in self.selector.select(seconds):
            if self.selector.get_map().get(key.fd) is key:
                key.data()

    def start(
        self,
        argv: Sequence[str],
        cwd: str,
        environment: Mapping[str, str],
        *,
        interactive: bool,
        tty: bool,
    ) -> SandboxJob:
        job = SandboxJob(older_sessions=frozenset(self._sessions().values()))
        self.all.append(job)
        theirs: list[int] = []
        try:
            os.chdir(cwd)
            if not shutil.which(argv[0], path=environment.get("PATH")):
                raise FileNotFoundError(f"{argv[0]}: no such program")
            streams = _on_terminal(job, theirs) if tty else _on_pipes(job, theirs, interactive)
            # The program is not run directly: were it a link to /proc/self/exe, the step would
            # hold this interpreter, which is a file of the machine's.
            # With the variables in its arguments, `env` loads no locale and no shim.
            variables = [f"{name}={value}" for name, value in environment.items()]
            job.pid = spawn(TRAMPOLINE, ["env", "--", *variables, *argv], streams)
            self._running[job.pid] = job
        except (OSError, ValueError) as error:
            job.output += os.fsencode(f"cannot start the command: {error}\n")
            job.exit_code = _CANNOT_START
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        if job.reader is not None:
            os.set_blocking(job.reader, False)
            self.selector.register(job.reader, selectors.EVENT_READ, partial(self._read, job))
        return job

    def wait(self, job: SandboxJob, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        self.pump(0)
        while job.exit_code is None and (left := deadline - time.monotonic()) > 0:
            self.pump(min(left, 3600))

    def send(self, job: SandboxJob, data: bytes) -> None:
        if job.writer is not None and data:
            if not job.unsent:
                os.set_blocking(job.writer, False)
                self.selector.register(job.writer, selectors.EVENT_WRITE, partial(self._write, job))
            job.unsent += data
            self._write(job)

    def resize(self, job: SandboxJob, columns: int, lines: int) -> None:
        if job.reader is not None:
            termios.tcsetwinsize(job.reader, (lines, columns))

    def kill(self, job: SandboxJob) -> None:
        """A daemon leaves the job's session, so spare only the sessions of other jobs."""
        later = self.all[next(at for at, other in enumerate(self.all) if other is job) + 1 :]
        known = later[0].older_sessions if later else None
        deadline = time.monotonic() + _KILL_SECONDS
        while job.pid and time.monotonic() < deadline:
            victims = [
                pid
                for pid, session in self._sessions().items()
                if session not in job.older_sessions and (known is None or session in known)
            ]
            if not victims:
                break
            for pid in victims:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.001)
            self._reap()

    def kill_all(self, limit: Limit) -> None:
        for job in self._running.values():
            job.limit = limit
        with suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)  # From process 1: everything in this namespace, at once.

    def command_lines(self) -> list[tuple[int, bytes]]:
        """The session and the arguments of each live process but init."""
        found = []
        opener = partial(os.open, dir_fd=self._proc)
        for pid, session in self._sessions().items():
            with suppress(OSError), open(f"{pid}/cmdline", "rb", opener=opener) as file:
                found.append((session, file.read(_CHUNK_BYTES)))
        return [(session, line) for session, line in found if line]

    def _sessions(self) -> dict[int, int]:
        """The session of each process but init."""
        sessions = {}
        for name in os.listdir(self._proc):
            if name.isdigit() and name != "1":
                with suppress(ProcessLookupError):
                    sessions[int(name)] = os.getsid(int(name))
        return sessions

    def _reap(self) -> None:
        with suppress(BlockingIOError):
            os.read(self._wakeups, _CHUNK_BYTES)
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if job := self._running.pop(ended[0], None):
                    self._finish(job, os.waitstatus_to_exitcode(ended[1]))

    def _finish(self, job: SandboxJob, status: int) -> None:
        job.exit_code = status if status >= 0 else 128 - status
        if job.exit_code == 128 + signal.SIGXFSZ:
            job.limit = "disk"
        self._close_input(job)
        # What it wrote last is still buffered. Its background jobs may go on writing for ever.
        end = job.output_bytes + _CHUNK_BYTES
        while job.output_bytes < end and self._read(job):
            pass

    def _read(self, job: SandboxJob) -> bool:
        if job.reader is None:
            return False
        try:
            data = os.read(job.reader, 1 << 16)
        except BlockingIOError:
            return False
        except OSError:  # How a terminal says that its other side has closed.
            data = b""
        room = self._max_output_bytes - job.output_bytes
        job.output += data[:room]
        job.output_bytes += len(data)
        if not data or len(data) > room:
            self.selector.unregister(job.reader)
            reader, job.reader = job.reader, None
            if data:
                job.limit = "output"
                self.kill(job)
            os.close(reader)
        return job.reader is not None

    def _write(self, job: SandboxJob) -> None:
        assert job.writer is not None
        try:
            job.unsent = job.unsent[os.write(job.writer, job.unsent) :]
        except BlockingIOError:
            return
        except OSError:  # Nobody reads it any more.
            job.unsent = b""
        if not job.unsent:
            self.selector.unregister(job.writer)

    def _close_input(self, job: SandboxJob) -> None:
        if job.writer is not None:
            if job.unsent:
                self.selector.unregister(job.writer)
            os.close(job.writer)
            job.writer, job.unsent = None, b""


def _on_pipes(job: SandboxJob, theirs: list[int], interactive: bool) -> dict[int, int | str]:
    job.reader, output = os.pipe()
    theirs.append(output)
    streams: dict[int, int | str] = {1: output, 2: output}
    if interactive:
        source, job.writer = os.pipe()
        theirs.append(source)
        streams[0] = source
    return streams


def _on_terminal(job: SandboxJob, theirs: list[int]) -> dict[int, int | str]:
    job.reader, terminal = os.openpty()
    theirs.append(terminal)
    job.writer = os.dup(job.reader)
    termios.tcsetwinsize(terminal, _WINDOW)
    # Opened by name in the new session, it becomes the controlling terminal.
    return {0: os.ttyname(terminal), 1: 0, 2: 0}
