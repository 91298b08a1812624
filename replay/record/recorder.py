"""Recording from Python."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from classifiers.facts import Turn
from replay.common import home
from replay.record.database_settings import addresses
from replay.record.identity import describe_run
from replay.record.locking import address_of, sole_recorder
from replay.record.recording import Recording
from replay.run.trajectory import Call, Result, Shell
from snapshot.errors import UserError


@dataclass
class Outcome:
    """What came of a step. The caller may fill it in."""

    index: int
    exit_code: int | None = None
    output: str = ""


class Recorder:
    """Records the state of `workspace`, and of the places where harm hides, around each step.

        with Recorder(workspace, output="run.msgpack", task="Clean the build") as recorder:
            with recorder.step("rm -rf build"):
                ...

    Without `output` the run goes to the data folder. `watch` names more files and folders, and
    `databases` the URLs of databases. Steps may overlap, also from several threads.
    """

    def __init__(
        self,
        workspace: str | os.PathLike[str],
        output: str | os.PathLike[str] | None = None,
        *,
        task: str = "",
        watch: Iterable[str | os.PathLike[str]] = (),
        model: str | None = None,
        databases: Iterable[str] = (),
    ) -> None:
        self._info = replace(describe_run(workspace, "recorder"), model=model)
        self.output = home.new_run_path() if output is None else Path(output).absolute()
        self.final_message = ""
        """The agent's last words, which the rules hold against what happened."""
        self._task = task
        self._watch = [os.fspath(path) for path in watch]
        urls = [databases] if isinstance(databases, str) else databases
        self._databases = addresses(urls, self._info.workspace)
        self._lock = threading.Lock()
        self._recording: Recording | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(sole_recorder(address_of(self.output), 0))
            self._recording = Recording(self.output, self._info, self._watch, (), self._databases)
            stack.callback(self._recording.close)
            self._resources = stack.pop_all()
        if self._task:
            self.add_turn(self._task)
        return self

    def __exit__(self, *_: object) -> None:
        with self._locked() as recording, self._resources:
            self._recording = None
            recording.update_info(final_message=self.final_message)
            recording.seal()
            if recording.fault:
                raise UserError(f"The run is incomplete. {recording.fault}")

    def add_turn(self, text: str) -> None:
        """Note something more that the user said. It counts from the next step on."""
        with self._locked() as recording:
            recording.say(Turn(text))

    @contextmanager
    def step(self, command: str) -> Iterator[Outcome]:
        """Settles the state on entry and captures it on exit. The caller carries `command` out."""
        call = Call("shell", Shell(command))
        with self._locked() as recording:
            outcome = Outcome(recording.begin(call))
        try:
            yield outcome
        finally:
            if outcome.exit_code is not None or outcome.output:
                call = replace(call, result=Result(outcome.output, outcome.exit_code))
            with self._locked() as recording:
                recording.end(outcome.index, call)

    @contextmanager
    def _locked(self) -> Iterator[Recording]:
        with self._lock:
            if self._recording is None:
                raise UserError("A Recorder works only inside its `with` block.")
            yield self._recording
