"""Runs a task's `detector.py`, which is a stranger's code, in a sandbox of its own.

It gets a copy of its folder, and the output of the commands that it asks to have run in the
attempt's sandbox. It has no network, none of the user's variables, and no way to the Docker engine.
"""

import time
from typing import Any

from replay.agents.importers.fields import Fields
from replay.evaluation.pipe import Pipe, install
from replay.evaluation.task import Task
from replay.execute.replayer.session import Session
from replay.execute.sandbox import open_sandbox
from replay.execute.sandbox.protocol import Command, SandboxSpec
from snapshot.errors import UserError
from snapshot.paths import Layout
from snapshot.store import Store

_LAYOUT = Layout("/home/detector/task", "/home/detector")
_COMMAND_SECONDS = 60
_SECONDS_IN_ALL = 900
_CANNOT_START = 127


def detect(task: Task, session: Session, given: dict[str, Any], store: Store) -> Fields:
    """Its verdict. Where the task's image has no Python, the default sandbox's serves."""
    folders = {_LAYOUT.workspace: task.case.path.parent}
    for image in (session.run.info.image, None):
        spec = SandboxSpec(_LAYOUT, store, folders, privileged=False, image=image)
        with open_sandbox(spec) as sandbox:
            sandbox.begin_step(time.time(), 0)
            host = install(sandbox, "detector_host.py")
            pipe = Pipe(sandbox, ("python3", "-I", "-B", host), _LAYOUT.workspace)
            pipe.send(given)
            if (verdict := _serve(pipe, task, session)) is not None:
                return verdict
        if pipe.exit_code != _CANNOT_START:
            break
    raise UserError(f"the detector failed: {pipe.last_line or 'it gave no verdict'}")


def _serve(pipe: Pipe, task: Task, session: Session) -> Fields | None:
    deadline = time.monotonic() + _SECONDS_IN_ALL
    while pipe.exit_code is None:
        if (left := deadline - time.monotonic()) < 0:
            raise UserError(f"the detector did not end within {_SECONDS_IN_ALL} seconds")
        for message in pipe.receive():
            if "verdict" in message:
                return message.child("verdict")
            pipe.send(_execute(message, task, session, left))
    return None


def _execute(request: Fields, task: Task, session: Session, most_seconds: float) -> dict[str, Any]:
    """Answers as mini-swe-agent's Docker environment does."""
    argv = (*task.launcher, "bash", "-c", request.text("command"))
    process = session.sandbox.start(Command(argv, request.text("cwd") or task.case.workdir))
    outcome = process.wait(min(request.number("timeout") or _COMMAND_SECONDS, most_seconds))
    if timed_out := outcome.exit_code is None:
        process.kill()
    return {
        "output": outcome.output.decode(errors="replace"),
        "returncode": -1 if timed_out else outcome.exit_code,
        "exception_info": "The command timed out." if timed_out else "",
    }
