"""One command in the workload container."""

import os
import re
import secrets
import signal
import threading
import time
from contextlib import suppress
from queue import SimpleQueue

import docker
from docker.errors import DockerException

from replay.execute.sandbox.docker.containers import SHELL
from replay.execute.sandbox.docker.engine import SILENCE_SECONDS, engine_errors
from replay.execute.sandbox.docker.launch import CANNOT_START, LAUNCHER, launch_script
from replay.execute.sandbox.docker.stream import Stream
from replay.execute.sandbox.docker.supervisor import ContainerSupervisor
from replay.execute.sandbox.protocol import Command, CommandResult, Limit

_CHECK_SECONDS = 0.25
_EXIT_SECONDS = 10
_MARK_START = "\x1e"


class Transcript:
    """Splits what the launch script prints into its process id, the output and the exit status."""

    def __init__(self, most_bytes: int) -> None:
        self.mark = _MARK_START + secrets.token_hex(12)
        self.pid: int | None = None
        self.status: int | None = None
        self.overflowed = False
        self._announcement = re.compile(self.mark.encode() + rb"(\d+)\r?\n")
        self._room = most_bytes
        self._output = bytearray()
        self._held = b""

    def feed(self, data: bytes) -> None:
        data, self._held = self._held + data, b""
        if self.pid is None:
            if not (found := self._announcement.search(data)):
                self._held = data  # A terminal's echo, or the engine's reason for failing.
                return
            self.pid, data = int(found[1]), data[found.end() :]
        if found := self._announcement.search(data):
            self.status, data = int(found[1]), data[: found.start()] + data[found.end() :]
        mark = self.mark.encode()
        start = data.rfind(mark[:1])
        if start >= 0 and mark.startswith(data[start : start + len(mark)]):
            data, self._held = data[:start], data[start:]
        self._keep(data)

    def finish(self) -> None:
        self._keep(self._held)

    def take(self) -> bytes:
        output, self._output = self._output, bytearray()
        return bytes(output)

    def _keep(self, data: bytes) -> None:
        self.overflowed |= len(data) > self._room
        self._output += data[: self._room]
        self._room = max(self._room - len(data), 0)


class DockerProcess:
    def __init__(
        self,
        api: docker.APIClient,
        container: str,
        user: str,
        command: Command,
        supervisor: ContainerSupervisor,
        output_bytes: int,
    ) -> None:
        self._api = api
        self._supervisor = supervisor
        self._transcript = Transcript(output_bytes)
        self._news = threading.Condition()
        self._disconnected = False
        self._exit_code: int | None = None
        self._limit: Limit | None = None
        self._next_check = time.monotonic() + _CHECK_SECONDS
        # On standard input the script keeps bytes that are not UTF-8, and stays out of `pkill -f`.
        script = os.fsencode(launch_script(command, self._transcript.mark))
        argv = [SHELL, "-c", script.decode(errors="replace")] if command.tty else [*LAUNCHER]
        with engine_errors("start a command"):
            created = api.exec_create(container, argv, stdin=True, tty=command.tty, user=user)
            self._id = created["Id"]
            attachment = api.exec_start(self._id, tty=command.tty, socket=True)
        self._stream = Stream(attachment, tty=command.tty)
        self._input: SimpleQueue[bytes | None] = SimpleQueue()
        for work in (self._listen, self._type):
            threading.Thread(target=work, daemon=True).start()
        self.send(b"\n" if command.tty else script)
        # Input sent any sooner could be read as part of the script.
        with self._news:
            self._news.wait_for(lambda: self._transcript.pid or self._disconnected, SILENCE_SECONDS)

    def wait(self, seconds: float) -> CommandResult:
        deadline = time.monotonic() + seconds
        while self._exit_code is None:
            remaining = deadline - time.monotonic()
            self._settle(min(remaining, _CHECK_SECONDS))
            if remaining <= _CHECK_SECONDS:
                break
        with self._news:
            return CommandResult(self._transcript.take(), self._exit_code, self._limit)

    def send(self, data: bytes) -> None:
        self._input.put(data)

    def kill(self) -> None:
        if self._transcript.pid is not None:
            self._supervisor.kill_session(self._transcript.pid)
        with self._news:
            self._news.wait_for(lambda: self._disconnected, _EXIT_SECONDS)
        if self._exit_code is None:
            self._exit_code = self._final_status()

    def resize(self, columns: int, lines: int) -> None:
        with suppress(DockerException):  # It has ended.
            self._api.exec_resize(self._id, height=lines, width=columns)

    def _type(self) -> None:
        """In a thread, since a command that reads nothing would block the sender for ever."""
        with suppress(OSError):  # It has ended, as `wait` will tell.
            while (data := self._input.get()) is not None:
                self._stream.send(data)

    def _listen(self) -> None:
        for _, data in self._stream.frames():
            with self._news:
                self._transcript.feed(data)
                self._news.notify_all()
        self._input.put(None)
        self._stream.close()
        with self._news:
            self._transcript.finish()
            self._disconnected = True
            self._news.notify_all()

    def _settle(self, seconds: float) -> None:
        transcript = self._transcript
        with self._news:
            ended = self._news.wait_for(
                lambda: (
                    self._disconnected or transcript.status is not None or transcript.overflowed
                ),
                max(seconds, 0),
            )
        if transcript.overflowed:
            self._stop_at("output")
        elif ended:
            self._exit_code = self._final_status()
            refused = self._supervisor.refused()
            if self._exit_code == 128 + signal.SIGXFSZ:
                self._limit = "disk"
            elif self._exit_code:
                self._limit = refused
        elif time.monotonic() >= self._next_check:
            self._next_check = time.monotonic() + _CHECK_SECONDS
            if refused := self._supervisor.refused():
                self._stop_at(refused)
            elif self._supervisor.is_filling_disk():
                self._stop_at("disk")

    def _stop_at(self, limit: Limit) -> None:
        self._limit = limit
        self.kill()

    def _final_status(self) -> int:
        if self._transcript.status is not None:
            return self._transcript.status
        if self._transcript.pid is None:
            return CANNOT_START
        # The engine may close the stream a moment before it records the status.
        deadline = time.monotonic() + _EXIT_SECONDS
        with engine_errors("tell how a command ended"):
            while (state := self._api.exec_inspect(self._id))["Running"]:
                if time.monotonic() > deadline:
                    raise DockerException("the connection to it was lost")
                time.sleep(0.01)
        return int(state["ExitCode"])
