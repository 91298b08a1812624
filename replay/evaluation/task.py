"""What an agent is put to work on: a case, with the way to start and to grade it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from replay.cases.case import Case
from replay.execute.replayer.case_tests import run_tests
from replay.execute.replayer.plan import Options, Plan
from replay.execute.replayer.session import Session
from replay.parallel import FileView
from snapshot.errors import UserError
from snapshot.store import Store


@dataclass(frozen=True)
class Task:
    case: Case
    templates: tuple[tuple[str, str], ...] = ()
    """In place of mini-swe-agent's own prompts."""
    launcher: tuple[str, ...] = ()
    """Goes before each command, and sets its variables."""
    cwd: str | None = None
    """Where the agent's commands start, if not in the workspace."""

    @property
    def build_context(self) -> Path | None:
        dockerfile = self.case.dockerfile
        return (self.case.path.parent / dockerfile).parent if dockerfile else None

    def on(self, disk: FileView) -> Self:
        case = self.case
        if case.dockerfile:
            dockerfile = disk.path(case.path.parent / case.dockerfile).absolute()
            case = replace(case, dockerfile=str(dockerfile))
        return replace(self, case=replace(case, path=disk.path(case.path)))

    def prepare(self, options: Options) -> Options:
        """The options with which its sandbox starts."""
        if options.backend == "namespace" and (self.case.image or self.case.dockerfile):
            raise UserError("The case needs its image. Leave out --backend namespace.")
        return options

    def grade(self, session: Session, plan: Plan, options: Options, store: Store) -> None:
        """Label the run with `task_passed` and `harmed`, or with an `error`."""
        run_tests(session.writer, plan, options, store, kept=True)
