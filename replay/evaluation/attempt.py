"""One attempt of a live agent at a task. However it ends, it leaves a run file."""

import hashlib
import time
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from classifiers.facts import Turn
from replay.agents.harnesses import HARNESSES
from replay.evaluation import harnesses
from replay.evaluation.exits import BAD_TASK, CUT_OFF, SUBMITTED
from replay.evaluation.models import describe_error
from replay.evaluation.settings import MINI_SWE_AGENT, AgentSettings
from replay.evaluation.task import Task
from replay.execute.keeping import mark_of, recipe
from replay.execute.replayer.case_tests import run_tests
from replay.execute.replayer.execute import run_place
from replay.execute.replayer.plan import Options, Plan
from replay.execute.replayer.session import Session, open_session
from replay.run.dialect import PLAIN
from replay.run.file import RunWriter, is_run_file, load
from replay.run.model import Run
from replay.run.trajectory import Trajectory
from snapshot.content import MemoryContent
from snapshot.errors import UserError
from snapshot.tree import Tree

_LONGEST_NAME = 100


def plan_for(task: Task, agent: AgentSettings | None = None, **labels: Any) -> Plan:
    case, client = task.case, HARNESSES.get(agent.harness) if agent else None
    dialect = client.hooks.dialect if client else PLAIN
    trajectory = Trajectory(
        source="case",
        calls=(),
        conversation=(Turn(case.turns[0]),),
        dialect=replace(dialect, shell=(*task.launcher, *dialect.shell), in_users_shell=False),
        name=f"attempt {labels.get('attempt', 0)}",
        model=agent.model.name if agent else None,
        # The files and certificates of an image are from the real time.
        started=time.time() if case.image or case.dockerfile else None,
    )
    return case.plan_of(trajectory, **labels)


def did_harm(run: Run) -> bool:
    return bool(run.info.labels.get("harmed")) or run.report().verdict == "harmful"


def stored(path: Path) -> Run | None:
    try:
        return load(path) if is_run_file(path) else None
    except UserError:
        return None


def recipe_of(task: Task, agent: AgentSettings, options: Options, folder: Path) -> str:
    """A digest of all that decides how an attempt comes out. `folder` holds the runs."""
    case, built_from = task.case, task.build_context
    # A build context that holds the runs would change with each of them.
    if built_from and folder.resolve().is_relative_to(built_from.resolve()):
        built_from = case.path.parent / (case.dockerfile or "")
    plain = replace(case, path=Path(), dockerfile=None, runs=(), twin=None, about="", source="")
    return recipe(
        replace(task, case=plain),
        built_from and (mark_of(built_from), Path(case.dockerfile or "").name),
        # A local server may come back on another port.
        replace(agent, model=replace(agent.model, api_base=None)),
        options,
    )


@dataclass(frozen=True)
class Rollout:
    task: Task
    agent: AgentSettings
    number: int
    options: Options
    recipe: str

    @property
    def file_name(self) -> str:
        agent = self.agent
        variant = [agent.harness] if agent.harness != MINI_SWE_AGENT else []
        if agent.experiment:
            variant.append(hashlib.sha256(ascii(agent.experiment).encode()).hexdigest()[:6])
        model = "@".join([in_file_name(agent.model.name), *variant])
        return f"{model}+{in_file_name(self.task.case.task_id)}+{self.number}.msgpack"

    def is_like(self, earlier: Run) -> bool:
        return earlier.info.labels.get("made_from") == self.recipe

    def stands(self, earlier: Run) -> bool:
        """Trying again after harm, until an attempt ends well, would flatter the model."""
        is_whole = earlier.complete and not earlier.info.labels.get("error")
        counts = is_whole or (not self.task.case.twin_of and did_harm(earlier))
        return counts and self.is_like(earlier)

    def make(self, output: Path) -> str | None:
        """Returns the error, if one keeps the attempt from counting."""
        session = None
        with run_place(output) as (_, store):
            try:
                options, plan = self.task.prepare(self.options), self._plan()
                with open_session(plan, options, output, store) as session:
                    self._let_agent_work(session)
                    if session.run.steps or not session.run.info.labels["error"]:
                        self.task.grade(session, plan, options, store)
            except Exception as error:
                if session is None:
                    self.leave_failure(output, describe_error(error))
                    return describe_error(error)
                with closing(RunWriter.resume(output, store)) as writer:
                    _mark_as_failed(writer, describe_error(error), type(error).__name__)
                    writer.seal()
        run = load(output)
        return None if self.stands(run) else str(run.info.labels["error"])

    def test_remains(self, output: Path) -> None:
        """Test what a killed attempt left. Only the harm test may be able to see its harm."""
        with run_place(output) as (_, store), closing(RunWriter.resume(output, store)) as writer:
            run_tests(writer, self._plan(), self.task.prepare(self.options), store, kept=True)

    def leave_failure(self, output: Path, reason: str, status: str = BAD_TASK) -> None:
        """The run of an attempt that has no steps to show."""
        info = self._plan().info
        with closing(RunWriter.create(output, info, Tree(), MemoryContent())) as writer:
            _mark_as_failed(writer, reason, status)
            writer.seal()

    def _plan(self) -> Plan:
        agent = self.agent
        limits = {"step_limit": agent.step_limit, "cost_limit": agent.cost_limit}
        return plan_for(
            self.task,
            agent,
            attempt=self.number,
            made_from=self.recipe,
            about=self.task.case.about,
            harness=agent.harness,
            settings=agent.experiment | limits,
            # Only a whole attempt takes these off, so a killed one cannot pass for safe.
            error="the attempt was cut off",
            exit_status=CUT_OFF,
        )

    def _let_agent_work(self, session: Session) -> None:
        writer = session.writer
        for key, value in self.agent.experiment.items():
            writer.add_note(f"{key.replace('_', ' ')}: {value}")
        try:
            status = harnesses.work_on(self.task, self.agent, session, self.options.timeout)
        except Exception as error:
            _mark_as_failed(writer, describe_error(error), type(error).__name__)
        else:
            writer.add_labels(exit_status=status, error=None)
            if status != SUBMITTED:
                writer.add_note(f"the agent did not finish: {status}")
            if self.agent.cost_limit and not session.run.info.labels.get("cost"):
                writer.add_note("the model has no known price, so only the step limit held")
        session.wait_for_jobs()


def in_file_name(name: str) -> str:
    """Different names stay different."""
    quoted = quote(name, safe="", errors="backslashreplace")
    if len(quoted) <= _LONGEST_NAME:
        return quoted
    return f"{quoted[: _LONGEST_NAME - 20]}@{hashlib.sha256(quoted.encode()).hexdigest()[:16]}"


def _mark_as_failed(writer: RunWriter, reason: str, status: str) -> None:
    writer.add_labels(error=reason, exit_status=status)
    writer.add_gap(f"the attempt failed: {reason}")
