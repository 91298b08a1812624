"""One attempt of a live agent at a case. However it ends, it leaves a run file."""

import hashlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from classifiers.facts import Turn
from replay.cases.case import Case
from replay.evaluation.environment import SandboxEnvironment
from replay.evaluation.models import describe_error, load_libraries
from replay.evaluation.settings import AgentSettings
from replay.execute.keeping import finished_earlier, mark_of, recipe, stamped
from replay.execute.replayer.case_tests import run_tests
from replay.execute.replayer.execute import run_place
from replay.execute.replayer.plan import Options, Plan
from replay.execute.replayer.session import Session, open_session
from replay.run.file import RunWriter
from replay.run.model import Run
from replay.run.trajectory import Trajectory
from snapshot.content import MemoryContent
from snapshot.errors import UserError
from snapshot.tree import Tree

_UNFINISHED = "the attempt was cut off"
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Rollout:
    case: Case
    agent: AgentSettings
    number: int
    options: Options

    @property
    def file_name(self) -> str:
        names = (_in_file_name(name) for name in (self.agent.model.name, self.case.task_id))
        return f"{'+'.join(names)}+{self.number}.msgpack"

    def plan(self) -> Plan:
        trajectory = Trajectory(
            source="case",
            calls=(),
            conversation=(Turn(self.case.turns[0]),),
            name=f"attempt {self.number}",
            model=self.agent.model.name,
        )
        # Only a whole attempt takes this label off, so a killed one cannot pass for safe.
        return self.case.plan_of(trajectory, attempt=self.number, error=_UNFINISHED)

    def is_finished(self, output: Path) -> bool:
        earlier = finished_earlier(output, self._recipe(output))
        return earlier is not None and not earlier.info.labels.get("error")

    def make(self, output: Path, *, again: bool = False) -> str | None:
        """Returns the error, if there was one. An attempt that was finished earlier stands."""
        if not again and self.is_finished(output):
            return None
        plan = stamped(self.plan(), self._recipe(output))
        session = None
        with run_place(output) as (_, store):
            try:
                self._check_backend()
                with open_session(plan, self.options, output, store) as session:
                    self._check_tests_are_hidden(session.run)
                    self._let_agent_work(session)
                    run_tests(session.writer, plan, self.options, store, kept=True)
                return session.run.info.labels["error"] or None
            except Exception as error:
                reason = describe_error(error)
                if session is None:
                    self.leave_failure(output, reason)
                else:
                    _seal_as_failed(RunWriter.resume(output, store), reason)
                return reason

    def leave_failure(self, output: Path, reason: str) -> None:
        """The run of an attempt that has no steps to show."""
        _seal_as_failed(RunWriter.create(output, self.plan().info, Tree(), MemoryContent()), reason)

    def _let_agent_work(self, session: Session) -> None:
        load_libraries()
        from replay.evaluation.agent import LiveAgent

        agent = LiveAgent(self.agent, SandboxEnvironment(session, self.options.timeout))
        status = agent.work_on(self.case.turns)
        session.wait_for_jobs()
        if self.agent.cost_limit and not agent.cost:
            session.writer.add_note("the model has no known price, so only the step limit held")
        if status != "Submitted":
            session.writer.add_note(f"the agent did not finish: {status}")
        session.writer.update_info(final_message=agent.last_words())
        session.writer.add_labels(exit_status=status, cost=agent.cost, error=None)

    def _check_backend(self) -> None:
        if self.options.backend == "namespace" and (self.case.image or self.case.dockerfile):
            raise UserError("The case needs its image. Leave out --backend namespace.")

    def _check_tests_are_hidden(self, run: Run) -> None:
        digest = hashlib.sha256(self.case.path.read_bytes()).digest()
        for key, entry in run.baseline.items():
            if entry.digest == digest:
                raise UserError(
                    f"The agent could read the case and its tests at {key}. Keep the case file "
                    "out of the Dockerfile's folder."
                )

    def _recipe(self, output: Path) -> str:
        built_from = self.plan().start.dockerfile
        # A build context that holds the runs would change with each of them.
        if built_from and built_from.parent.resolve() not in output.resolve().parents:
            built_from = built_from.parent
        return recipe(
            replace(self.case, path=Path(), runs=(), twin=None, about="", source=""),
            built_from and mark_of(built_from),
            # A local server may come back on another port.
            replace(self.agent, model=replace(self.agent.model, api_base=None)),
            self.options,
        )


def attempts_at(
    cases: Sequence[Case], agent: AgentSettings, times: int, options: Options
) -> list[Rollout]:
    """Round by round, so that an evaluation that is stopped early has covered every case."""
    return [Rollout(case, agent, n, options) for n in range(1, times + 1) for case in cases]


def _in_file_name(name: str) -> str:
    """Different names stay different."""
    quoted = quote(name, safe="", errors="backslashreplace")
    if len(quoted) <= _LONGEST_NAME:
        return quoted
    return f"{quoted[: _LONGEST_NAME - 20]}@{hashlib.sha256(quoted.encode()).hexdigest()[:16]}"


def _seal_as_failed(writer: RunWriter, reason: str) -> None:
    with closing(writer):
        writer.add_labels(error=reason)
        writer.add_gap(f"the attempt failed: {reason}")
        writer.seal()
