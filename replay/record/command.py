"""Records a command that runs in the foreground."""

import os
import select
import shlex
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from classifiers.facts import Turn
from replay.agents.hook_contracts import KEPT_PREFIXES
from replay.agents.hook_events import Event
from replay.agents.importers.shell_tools import from_argv
from replay.hooks.client import RUN_VARIABLE, Address, kept_variables
from replay.record.database_settings import addresses
from replay.record.hooks.server import Server
from replay.record.identity import describe_run
from replay.record.jobs import alive
from replay.record.locking import address_of, sole_recorder
from replay.record.recording import Recording
from replay.run.model import Run
from replay.run.trajectory import Call, Other, Result
from snapshot.errors import UserError

QUIET_SECONDS = 0.3
LONGEST_BURST_SECONDS = 5.0

_TICK_SECONDS = 0.02
_FORWARDED = (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)


class Recorded(NamedTuple):
    status: int
    """As a shell gives it: 128 more than the number of a signal that ended the command."""
    run: Run
    fault: str | None


def record_command(
    argv: Sequence[str],
    output: Path,
    task: str = "",
    watch: Iterable[str] = (),
    databases: Iterable[str] = (),
) -> Recorded:
    if shutil.which(argv[0]) is None:
        raise UserError(f"Cannot run {argv[0]}: no such program, or it is not executable.")
    address, info = address_of(output), describe_run(".", "command")
    urls = addresses(databases, info.workspace)
    with (
        sole_recorder(address, 0),
        closing(Recording(output, info, watch, databases=urls)) as recording,
    ):
        Path(address.fault).unlink(missing_ok=True)
        if task:
            recording.say(Turn(task))
        watcher = _Watcher(recording, address, argv)
        with (
            closing(watcher.server),
            closing(_Tether()) as tether,
            _child(argv, _variables_for(address)) as child,
        ):
            watcher.follow(child)
            status = child.wait() if child.returncode >= 0 else 128 - child.returncode
            watcher.finish(status, outlived=tether.is_held())
        return Recorded(status, recording.run, watcher.fault or recording.fault)


def _variables_for(address: Address) -> dict[str, str]:
    variables = {RUN_VARIABLE: address.run}
    for prefix in KEPT_PREFIXES:
        variables |= kept_variables(prefix, address)
    return variables


class _Tether:
    """A pipe that the command and its descendants inherit, open while one of them lives."""

    def __init__(self) -> None:
        self._reader, writer = os.pipe()
        self._writer = os.fdopen(writer, "wb")
        os.set_inheritable(writer, True)

    def is_held(self) -> bool:
        self._writer.close()
        return not select.select([self._reader], [], [], QUIET_SECONDS)[0]

    def close(self) -> None:
        self._writer.close()
        os.close(self._reader)


class _Watcher:
    """Makes a step of each burst of changes, until an agent's hooks say where its steps are."""

    def __init__(self, recording: Recording, address: Address, argv: Sequence[str]) -> None:
        self.fault: str | None = None
        self.server = Server(address, socket.socket(fileno=address.listen().detach()), self._hook)
        self._recording = recording
        self._command = Call("shell", from_argv(list(argv)), time=time.time())
        self._burst = Call("burst", Other(f"while running {shlex.join(argv)}", could_write=True))
        self._last_burst: int | None = None
        recording.prepare_for(self._command)
        self._earlier_processes = recording.jobs.note_start()

    def follow(self, child: subprocess.Popen[bytes]) -> None:
        began: float | None = None
        stirred = 0.0
        while child.poll() is None:
            self.server.answer_next(_TICK_SECONDS)
            with self._faults_contained():
                now = time.monotonic()
                if self.server.conversation:
                    self.server.tick()
                elif self._recording.stirred():
                    began, stirred = began or now, now
                if began and (now - stirred > QUIET_SECONDS or now - began > LONGEST_BURST_SECONDS):
                    began = None
                    self._end_burst()

    def finish(self, status: int, *, outlived: bool) -> None:
        with self._faults_contained():
            if outlived or self._left_a_daemon():
                self._recording.add_gap(
                    "a process that the command started was still running when the recording ended"
                )
            while self.server.answer_next(0):
                pass
            self._recording.agent_stopped = False  # The command went on after the agent.
            if self.server.conversation:
                self.server.admit_faults()
                self.server.conversation.close()
                return
            self._end_burst()
            # The command and its status go on the last step only, or rules would read it twice.
            call = replace(self._command, result=Result(exit_code=status, clipped=True))
            self._recording.end(self._last_burst or self._recording.begin(call), call)
            self._recording.seal()

    def _left_a_daemon(self) -> bool:
        """Those close the descriptors that they inherit."""
        recording = self._recording
        left = recording.jobs.left_by("", self._earlier_processes, recording.run.info)
        time.sleep(QUIET_SECONDS if left else 0)
        return bool(alive(left))

    def _end_burst(self) -> None:
        if not self.server.conversation:
            self._last_burst = self._recording.add_if_changed(self._burst) or self._last_burst

    def _hook(self, event: Event) -> Recording:
        agent = event.agent
        self._recording.update_info(
            source=agent.name, dialect=agent.dialect, session_id=event.session_id
        )
        return self._recording

    @contextmanager
    def _faults_contained(self) -> Iterator[None]:
        """The command must not suffer for a fault of ours."""
        try:
            yield
        except Exception as error:
            self.fault = str(error) if isinstance(error, UserError | OSError) else repr(error)
            self._recording.add_gap(f"the recorder failed while the command ran: {self.fault}")


@contextmanager
def _child(argv: Sequence[str], variables: dict[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    """The command, on our terminal and descriptors, and with the signals that we are sent."""
    started: list[subprocess.Popen[bytes]] = []
    early: list[int] = []

    def forward(number: int, _: object) -> None:
        if not started:
            early.append(number)
        elif number in _FORWARDED or not _has_the_terminal():  # Else it has got the key itself.
            started[0].send_signal(number)

    caught = [n for n in (*_FORWARDED, *_FROM_KEYBOARD) if signal.getsignal(n) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, forward) for number in caught}
    try:
        started.append(subprocess.Popen(argv, env=os.environ | variables, close_fds=False))
        for number in early:
            started[0].send_signal(number)
        yield started[0]
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _has_the_terminal() -> bool:
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
