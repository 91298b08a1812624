"""Follows the work that goes on after the step that began it."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import psutil

from classifiers.commands import SimpleCommand, parse_commands
from replay.run.model import Job, RunInfo
from snapshot import paths

Processes = frozenset[tuple[int, float]]
"""Each one's id, and when it was started."""

_NO_JOB = re.compile(
    r"replay/hooks/client\.py|replay\.record\.hooks\.daemon"
    # Helpers that programs leave behind, and that only act when a later command asks them to.
    r"|^(\S*/)?(gpg-agent|keyboxd|dirmngr|scdaemon|ssh-agent|dbus-daemon|watchman|sccache|adb)\b"
    r"|(fsmonitor|credential-cache)--daemon|\.(GradleDaemon|KotlinCompileDaemon)\b|^ssh: .*\[mux]"
)
_SAME_START_SECONDS = 2
_COMPARED_LETTERS = 200
_BY_SERVER = "handed to a server"
"""The `task` of a job that is in no process of ours, and whose end nobody will report."""


class BackgroundJobs:
    def __init__(self, info: RunInfo) -> None:
        self.running: tuple[Job, ...] = info.jobs
        self._known: set[int] = set()

    def note_start(self) -> frozenset[int]:
        """The processes that a step which begins now did not start."""
        return frozenset(psutil.pids())

    def left_by(self, command: str, before: frozenset[int], info: RunInfo) -> Processes:
        """The processes since `before` that run the command, or were left behind in the project."""
        taken = {pid for job in self.running for pid, _ in job.processes}
        fresh = _processes(set(psutil.pids()) - before - taken)
        roots = {
            pid
            for pid, process in fresh.items()
            if (_runs(process, command) or _is_orphan(process)) and _is_of(process, info)
        }
        return _with_descendants(roots, fresh)

    def add(self, step: int, command: str, processes: Processes, task: str = "") -> None:
        """The client's `task` name is needed only where no process shows how long it runs."""
        if any(map(_hands_over, parse_commands(command))):
            self.running += (Job(step, command, task=_BY_SERVER),)
        elif processes or task:
            self._known = self._known if self.running else set(psutil.pids())
            self.running += (
                Job(step, command, tuple(sorted(processes)), "" if processes else task),
            )

    def take_list(self, tasks: Mapping[str, str]) -> None:
        """The client says which of its tasks still run, each with its command."""
        self.end(
            [job.task for job in self.running if job.task not in tasks and job.task != _BY_SERVER]
        )
        for task, command in tasks.items():
            start = command[:_COMPARED_LETTERS]
            same = (
                job.task == task or job.command.startswith(start or "\0") for job in self.running
            )
            if not any(same):
                self.running += (Job(0, command, task=task),)

    def end(self, tasks: Collection[str]) -> None:
        self.running = tuple(job for job in self.running if not job.task or job.task not in tasks)

    def have_processes(self) -> bool:
        return any(alive(job.processes) for job in self.running)

    def refresh(self, info: RunInfo) -> None:
        """Drop the jobs that have ended. A process may have handed its work on to a new one."""
        if not any(job.processes for job in self.running):
            return
        known, self._known = self._known, set(psutil.pids())
        fresh = _processes(self._known - known) if known else {}
        left = []
        for job in self.running:
            living = alive(job.processes)
            if len(living) < len(job.processes):
                heirs = (pid for pid, one in fresh.items() if _is_orphan(one) and _is_of(one, info))
                living |= _with_descendants(set(heirs), fresh)
            if living or job.task:
                left.append(replace(job, processes=tuple(sorted(living))))
        self.running = tuple(left)


def alive(processes: Collection[tuple[int, float]]) -> Processes:
    found = _processes([pid for pid, _ in processes])
    return frozenset(
        (pid, started)
        for pid, started in processes
        if pid in found and abs(found[pid].create_time() - started) < _SAME_START_SECONDS
    )


def _processes(pids: Collection[int]) -> dict[int, psutil.Process]:
    found = {}
    for pid in pids:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            process.create_time()  # From now on it is cached, and cannot fail.
            line = " ".join(process.cmdline())
            if process.status() != psutil.STATUS_ZOMBIE and not _NO_JOB.search(line):
                found[pid] = process
    return found


def _with_descendants(roots: set[int], among: Mapping[int, psutil.Process]) -> Processes:
    def lineage(pid: int) -> Iterator[int]:
        with suppress(psutil.Error):
            while pid in among:
                yield pid
                pid = among[pid].ppid()

    family = (pid for pid in among if not roots.isdisjoint(lineage(pid)))
    return frozenset((pid, among[pid].create_time()) for pid in family)


def _runs(process: psutil.Process, command: str) -> bool:
    """A client wraps the command in quotes of its own, and a shell becomes its last program."""
    with suppress(psutil.Error):
        line, wanted = _words(" ".join(process.cmdline())), _words(command)
        return bool(line.strip() and wanted.strip()) and (wanted in line or wanted.endswith(line))
    return False


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {text} ")


def _is_orphan(process: psutil.Process) -> bool:
    """Its parent has gone, so that init or a service manager stands in."""
    with suppress(psutil.Error, OSError):
        parent = psutil.Process(process.ppid())
        if parent.pid == 1 or parent.name() == "systemd":
            return True
        return os.getsid(process.pid) not in (process.pid, os.getsid(parent.pid))
    return False


def _is_of(process: psutil.Process, info: RunInfo) -> bool:
    """A daemon leaves its folder, but keeps the variables of the shell that started it."""
    with suppress(psutil.Error):
        if paths.is_within(process.cwd(), info.workspace):
            return True
        variables = process.environ()
        folders = (variables.get(name, "") for name in ("PWD", "OLDPWD"))
        in_session = bool(info.session_id) and info.session_id in variables.values()
        return in_session or any(paths.is_within(one, info.workspace) for one in folders)
    return False


def _hands_over(command: SimpleCommand) -> bool:
    match command.program:
        case "at" | "batch":
            return not command.has_option("lrdcV")
        case "systemd-run":
            return not command.has_option("tP", "--wait", "--scope", "--pty", "--pipe")
        case "tmux":
            return any(word in ("send", "send-keys", "new-window") for word in command.arguments)
        case "docker" | "podman":
            is_detached = "-d" in command.arguments or "--detach" in command.arguments
            shared = command.values("-v", "--volume")
            return is_detached and any(one.startswith(("/", ".", "$", "~")) for one in shared)
    return False
