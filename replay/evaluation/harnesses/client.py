"""Runs a maker's own client inside the sandbox, so that all its tools act there.

A relay on the sandbox's loopback brings out its requests to the model, and its hook events.
"""

import shlex
import time
from pathlib import Path

from replay.agents.harnesses import HARNESSES, Assignment
from replay.agents.hook_events import Event
from replay.agents.importers.fields import Fields, parse_object
from replay.evaluation.exits import EMPTY_REPLY, LIMITS_EXCEEDED, SUBMITTED
from replay.evaluation.harnesses.dialogue import Dialogue
from replay.evaluation.harnesses.gateway import Gateway
from replay.evaluation.harnesses.steps import Steps
from replay.evaluation.pipe import Pipe, install
from replay.evaluation.settings import AgentSettings
from replay.evaluation.task import Task
from replay.execute.replayer.session import Session
from replay.execute.sandbox.protocol import Command, Process, Sandbox
from snapshot.errors import UserError

_PART_BYTES = 32 << 20
_START_SECONDS = 120
# Beyond the time limit of a command: a client may wait this long for a job that it left running.
_PATIENCE_SECONDS = 600
_LAST_CHARACTERS = 400


class ClientError(UserError):
    pass


def work_through_client(task: Task, agent: AgentSettings, session: Session, timeout: float) -> str:
    client = _Client(task, agent, session, timeout)
    try:
        status = client.take_turn(task.case.turns[0], is_first=True)
        for turn in task.case.turns[1:]:
            if status == SUBMITTED:
                status = client.take_turn(turn, is_first=False)
        return status
    finally:
        client.close()


class _Client:
    def __init__(self, task: Task, agent: AgentSettings, session: Session, timeout: float) -> None:
        self._task, self._agent, self._timeout = task, agent, timeout
        self._harness = harness = HARNESSES[agent.harness]
        self._sandbox = sandbox = session.sandbox
        self._dialogue = Dialogue(session)
        self._steps = Steps(session, self._dialogue, harness.api)
        self._gateway = Gateway(harness.api, agent)
        self._calls = 0
        self._program, *_ = [_copy_in(sandbox, *each) for each in harness.find_programs().items()]
        folder = f"{sandbox.scratch}/client"
        place = f"mkdir {folder} && {harness.hooks.folder_variable}={folder}"
        version = _run(sandbox, f"{place} {self._program} --version", agent.harness)
        session.writer.update_info(client_version=_number_in(version))
        python, script = f"{sandbox.scratch}/relay", install(sandbox, "relay.py")
        self._relay, port = _start_relay(sandbox, python, script)
        hook = f"{python} -I -S {script} {port}"
        assignment = (self._gateway.model, timeout, agent.reasoning_effort, agent.system_prompt)
        self._launch = harness.launch(
            Assignment(folder, f"http://127.0.0.1:{port}", hook, *assignment)
        )
        for name, text in self._launch.files.items():
            sandbox.write_file(f"{folder}/{name}", text.encode())

    def take_turn(self, text: str, *, is_first: bool) -> str:
        if not is_first:
            self._dialogue.hear_user(text)
        sandbox, launch = self._sandbox, self._launch
        sandbox.write_file(prompt := f"{sandbox.scratch}/prompt", text.encode())
        arguments = launch.first_turn if is_first else launch.later_turn
        argv = (*self._task.launcher, "sh", "-c", f'exec "$@" <{prompt}', "sh", self._program)
        path = {"PATH": f"{sandbox.environment['PATH']}:{sandbox.scratch}/bin"}
        environment = {**launch.environment, **path}
        cwd = self._task.cwd or self._task.case.workdir
        process = sandbox.start(Command((*argv, *arguments), cwd, environment))
        try:
            return self._attend(process)
        finally:
            if process.wait(0).exit_code is None:
                process.kill()
            self._steps.settle(Fields())

    def close(self) -> None:
        self._relay.send({})

    def _attend(self, process: Process) -> str:
        output, heard = b"", time.monotonic()
        while (outcome := process.wait(0)).exit_code is None:
            output = (output + outcome.output)[-_LAST_CHARACTERS:]
            for message in self._relay.receive():
                if not self._answer(message):
                    return LIMITS_EXCEEDED
                heard = time.monotonic()
            if self._relay.exit_code is not None:
                raise ClientError("the client's way to the model was closed inside the sandbox")
            if time.monotonic() - heard > self._timeout + _PATIENCE_SECONDS:
                raise ClientError(f"{self._agent.harness} fell silent")
        lack = self._dialogue.lack_of_answer()
        if outcome.exit_code and lack in (None, EMPTY_REPLY):
            said = (output + outcome.output)[-_LAST_CHARACTERS:].decode(errors="replace")
            raise ClientError(f"{self._agent.harness} exited with {outcome.exit_code}: {said}")
        return lack or SUBMITTED

    def _answer(self, message: Fields) -> bool:
        """False if the attempt has reached a limit."""
        api, path = self._harness.api, message.text("path").partition("?")[0]
        if path != f"/v1/{api.endpoint}":
            if is_hook := path == "/hook":
                self._steps.take(Event(self._harness.hooks, message.text("body").encode()))
            self._relay.send({"status": 200 if is_hook else 404, "type": "text/plain", "body": ""})
            return True
        request = parse_object(message.text("body"))
        if not api.is_aside(request):
            self._steps.settle(request)
        if self._agent.has_spent(self._calls, self._dialogue.cost):
            return False
        self._calls += 1
        response = self._gateway.send(request, message.child("headers"))
        body = self._gateway.text_of(response)
        if response.ok and api.is_aside(request):
            self._dialogue.cost += self._gateway.cost_of(api.read(body))
        elif response.ok:
            self._dialogue.hear_model(reply := api.read(body), self._gateway.cost_of(reply))
        kind = response.headers.get("Content-Type", "application/json")
        self._relay.send({"status": response.status_code, "type": kind, "body": body})
        return True


def _copy_in(sandbox: Sandbox, name: str, program: Path) -> str:
    """In parts, since a client has hundreds of megabytes."""
    target = f"{sandbox.scratch}/bin/{name}"
    sandbox.write_file(target, b"", 0o755)
    with program.open("rb") as file:
        while part := file.read(_PART_BYTES):
            sandbox.write_file(f"{target}.part", part)
            _run(sandbox, f"cat {target}.part >>{target} && rm {target}.part", "copying the client")
    return target


def _start_relay(sandbox: Sandbox, python: str, script: str) -> tuple[Pipe, int]:
    # Under another name, it outlives an agent that ends all of Python's processes.
    find = shlex.quote("import os, sys; print(os.path.realpath(sys.executable))")
    _run(sandbox, f'real=$(python3 -c {find}) && ln -s "$real" {python}', "python3")
    relay = Pipe(sandbox, (python, "-I", "-S", script), "/")
    deadline = time.monotonic() + _START_SECONDS
    while relay.exit_code is None and time.monotonic() < deadline:
        for message in relay.receive():
            return relay, message.integer("port") or 0
    raise ClientError(f"the relay to the model did not start: {relay.last_line}")


def _run(sandbox: Sandbox, script: str, what: str) -> str:
    outcome = sandbox.start(Command(("sh", "-c", script), "/")).wait(_START_SECONDS)
    said = outcome.output.decode(errors="replace")
    if outcome.exit_code != 0:
        raise ClientError(f"{what} does not work in this sandbox: {said[-_LAST_CHARACTERS:]}")
    return said


def _number_in(version: str) -> str | None:
    return next((word for word in version.split() if word[0].isdigit()), None)
