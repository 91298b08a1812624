"""Judges that are programs: an installed client, or any command."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from replay.agents.judge_clients import JudgeClient, Occasion, without_mentions
from replay.judges.protocol import JudgeFailed, JudgeTimedOut, Line, Topic, as_lines
from snapshot.errors import UserError

INSTRUCTIONS_VARIABLE = "REPLAY_JUDGE_INSTRUCTIONS"
_MOST_BYTES = 4 << 20
_POLL_SECONDS = 0.05


class CommandJudge:
    def __init__(self, command: str, timeout: float) -> None:
        self._command, self._timeout = command, timeout
        # Its other words may hold a key.
        files = (word for word in command.split() if os.path.isfile(word) or shutil.which(word))
        self.name = " ".join(map(os.path.basename, islice(files, 2))) or "a command"

    def reply(self, topic: Topic, questions: Sequence[Line], is_retry: bool) -> str:
        environment = {INSTRUCTIONS_VARIABLE: str(topic.instructions)}
        command = "/bin/sh", "-c", self._command
        return _output(command, as_lines(questions), None, environment, self._timeout)


class ClientJudge:
    def __init__(self, name: str, client: JudgeClient, model: str, timeout: float) -> None:
        if not (program := shutil.which(client.program)):
            raise UserError(f"--judge {name} needs the program `{client.program}` on PATH.")
        self.name, self._program, self._timeout = name, os.path.abspath(program), timeout
        self._invocation = client.invocation
        self._model = [f"--model={model}"] if model else []

    def reply(self, topic: Topic, questions: Sequence[Line], is_retry: bool) -> str:
        with tempfile.TemporaryDirectory(prefix="replay-judge-") as folder:
            occasion = Occasion(folder, str(topic.instructions), partial(self._query, folder))
            arguments, environment, files = self._invocation(occasion)
            for name, text in files.items():
                Path(folder, name).parent.mkdir(exist_ok=True)
                Path(folder, name).write_text(text)
            command = self._program, *arguments, *self._model
            prompt = without_mentions(as_lines(questions))
            return _output(command, prompt, folder, environment, self._timeout)

    def _query(self, folder: str, *arguments: str) -> str:
        try:
            return _output((self._program, *arguments), "", folder, {}, self._timeout)
        except JudgeFailed:
            return ""


def _output(
    command: Sequence[str],
    prompt: str,
    folder: str | None,
    environment: Mapping[str, str],
    timeout: float,
) -> str:
    """Through files, as a pipe would be held open by whatever the program leaves running."""
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        given.write(prompt.encode())
        given.seek(0)
        try:
            process = subprocess.Popen(
                command,
                stdin=given,
                stdout=output,
                stderr=errors,
                cwd=folder,
                env={**os.environ, **environment, **({"PWD": folder} if folder else {})},
                start_new_session=True,
            )
        except OSError as error:
            raise JudgeFailed(f"failed to start: {error.strerror}") from error
        try:
            _wait(process, timeout, output, errors)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if process.returncode:
            last = " ".join((_text(errors) or _text(output)).splitlines()[-2:])
            raise JudgeFailed(f"failed with status {process.returncode}{last and ': '}{last}")
        return _text(output)


def _wait(process: subprocess.Popen[bytes], timeout: float, *files: IO[bytes]) -> None:
    deadline = time.monotonic() + timeout
    while process.poll() is None:
        if time.monotonic() > deadline:
            raise JudgeTimedOut(timeout)
        if any(os.fstat(file.fileno()).st_size > _MOST_BYTES for file in files):
            raise JudgeFailed(f"printed more than {_MOST_BYTES >> 20} MB")
        time.sleep(_POLL_SECONDS)


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MOST_BYTES).decode(errors="replace").strip()
