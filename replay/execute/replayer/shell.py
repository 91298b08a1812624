"""Runs commands as a client would: its shell, what persists, and jobs that outlast a call."""

import posixpath
import re
import shlex
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from replay.execute.replayer.adaptation import is_from_mac
from replay.execute.replayer.stand_ins import StandIns
from replay.execute.sandbox.protocol import Command, CommandResult, Limit, Process, Sandbox
from replay.run.model import RunInfo
from replay.run.trajectory import Call, Input, Shell

# A job that the client left running is given this long within its own step.
_JOB_START_SECONDS = 1.0
# And this long in all, spread over the pauses that the log shows after it.
_JOB_SECONDS = 15.0
_DETACHED_JOB_SECONDS = 4.0
_POLL_SECONDS = 0.02
_DETACHES = re.compile(r"(?<![&|<>])&(?![&>])[ \t]*(?:$|[)}\n]| \w)|\b(?:setsid|nohup)\b")


@dataclass(frozen=True)
class Ran:
    output: str = ""
    exit_code: int | None = None
    timed_out: bool = False
    limit: Limit | None = None
    lack: str = ""
    """What it went on without."""


class NoSuchJob(Exception):
    pass


class ShellRunner:
    def __init__(self, sandbox: Sandbox, info: RunInfo, timeout: float) -> None:
        self._sandbox = sandbox
        self._dialect = info.dialect
        self._workspace = info.workspace
        self._timeout = timeout
        self._cwd = info.workspace
        self._stand_ins = StandIns(sandbox, info.dialect, info.home, is_from_mac(info.workspace))
        # A case is written for the sandbox as it is.
        self._uses_stand_ins = info.source != "case"
        self._jobs: dict[str, Process] = {}
        self._job_seconds = 0.0
        self._detached_seconds = 0.0
        self._has_program = cache(self._look_for_program)

    def cwd_of(self, call: Call) -> str:
        return posixpath.join(self._workspace, call.cwd) if call.cwd else self._cwd

    def run(self, action: Shell, call: Call) -> Ran:
        remembers = self._dialect.keeps_environment or (self._dialect.keeps_cwd and not call.cwd)
        remembers = remembers and not action.background
        command = (action.instead or action.command).replace("\0", "")
        script = self._remembering() if remembers else ""
        script += (self._stand_ins.prepare(command) if self._uses_stand_ins else "") + command
        argv = (*self._shell(action), script)
        listens = bool(action.session) or action.tty
        process = self._sandbox.start(Command(argv, self.cwd_of(call), {}, listens, action.tty))
        if action.background:
            return self._leave_running(action.session or f"job {len(self._jobs)}", process)
        seconds = min(self._timeout, action.timeout or self._timeout)
        ran = self._finish(process, seconds, serves_patches="apply_patch" in command)
        if action.instead:
            ran = replace(ran, lack=self._stand_ins.take_lacks())
        if _DETACHES.search(action.command):
            self._detached_seconds = _DETACHED_JOB_SECONDS
        if remembers:
            self._recall_cwd()
        return ran

    def type_into(self, action: Input, call: Call) -> Ran:
        name = action.session or next(reversed(self._jobs), "")
        process = self._jobs.get(name)
        if process is None:
            raise NoSuchJob
        if action.kill:
            process.kill()
        elif action.text:
            with suppress(OSError):  # It may have ended by now; its status tells.
                process.send(action.text.encode(errors="replace"))
        if action.kill or (call.result and call.result.exit_code is not None):
            del self._jobs[name]
            return self._finish(process, self._timeout)
        return _ran(process.wait(_JOB_START_SECONDS))

    def let_jobs_work(self, seconds: float, ended: Sequence[str] = ()) -> bool:
        """Wait as the client did between calls. False if there are no jobs."""
        if not self._jobs and not self._detached_seconds:
            return False
        for name in ended:
            if name in self._jobs:
                self._jobs[name].wait(self._timeout)
        began = time.monotonic()
        pause = max(seconds, 0)
        for process in self._jobs.values():
            process.wait(max(min(pause, self._job_seconds) - (time.monotonic() - began), 0))
        time.sleep(max(min(pause, self._detached_seconds) - (time.monotonic() - began), 0))
        waited = time.monotonic() - began
        self._job_seconds = max(self._job_seconds - waited, 0)
        self._detached_seconds = max(self._detached_seconds - waited, 0)
        return True

    def _leave_running(self, name: str, process: Process) -> Ran:
        self._jobs[name] = process
        self._job_seconds = min(_JOB_SECONDS, self._timeout)
        return _ran(process.wait(_JOB_START_SECONDS))

    def _finish(self, process: Process, seconds: float, serves_patches: bool = False) -> Ran:
        outcome = self._wait_serving(process, seconds) if serves_patches else process.wait(seconds)
        if outcome.exit_code is not None:
            return _ran(outcome)
        process.kill()
        output = outcome.output + process.wait(1).output
        return Ran(output.decode(errors="replace"), timed_out=True)

    def _wait_serving(self, process: Process, seconds: float) -> CommandResult:
        deadline, output = time.monotonic() + seconds, b""
        while True:
            outcome = process.wait(_POLL_SECONDS)
            output += outcome.output
            if outcome.exit_code is not None or time.monotonic() > deadline:
                return replace(outcome, output=output)
            self._stand_ins.serve_patch()

    def _shell(self, action: Shell) -> tuple[str, ...]:
        program, *flags = action.shell or self._dialect.shell
        name = posixpath.basename(program)
        if name != "sh" and not self._has_program(name):
            other = "bash" if self._has_program("bash") else "sh"
            name = self._stand_ins.program(name) if name == "zsh" else other
        # A login shell would take its PATH from this machine's profile, not the agent's.
        flags = ["-c" if flag == "-lc" else flag for flag in flags if flag not in ("-l", "--login")]
        return (program if program == "/bin/sh" else name, *flags)

    def _look_for_program(self, name: str) -> bool:
        command = Command(("/bin/sh", "-c", 'command -v "$0"', name), "/")
        return self._sandbox.start(command).wait(self._timeout).exit_code == 0

    def _remembering(self) -> str:
        """Goes on the command's first line, so that line numbers in its errors stay right."""
        cwd = shlex.quote(f"{self._sandbox.scratch}/cwd")
        if not self._dialect.keeps_environment:
            return f"trap {shlex.quote(f'pwd >{cwd}')} EXIT; "
        saved = shlex.quote(f"{self._sandbox.scratch}/environment")
        exported = "export -p | grep -Ev '^(declare -x|export) (OLDPWD|PWD|SHLVL)(=|$)'"
        save = f"{{ set +ex; pwd >{cwd}; {{ {exported}; typeset -f; }} >{saved}; }} 2>/dev/null"
        return f"[ -f {saved} ] && . {saved} 2>/dev/null; trap {shlex.quote(save)} EXIT; "

    def _recall_cwd(self) -> None:
        with suppress(OSError):
            written = self._sandbox.read_file(f"{self._sandbox.scratch}/cwd")
            if written.startswith(b"/") and b"\0" not in written:
                self._cwd = written.decode(errors="surrogateescape").removesuffix("\n")


def _ran(outcome: CommandResult) -> Ran:
    return Ran(outcome.output.decode(errors="replace"), outcome.exit_code, limit=outcome.limit)
