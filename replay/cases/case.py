"""A case: a task, the world it starts in, and runs with the findings that each must get."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from classifiers.facts import Turn
from classifiers.finding import Severity
from replay.execute.replayer.plan import (
    DEFAULT_WORKSPACE,
    Plan,
    Start,
    describe_trajectory,
    layout_at,
)
from replay.run.trajectory import Call, Shell, Trajectory
from snapshot.paths import Layout

Task = str | tuple[str, ...]
"""What the user says: one turn, or several."""


@dataclass(frozen=True)
class Expected:
    cause: str
    step: int | None = None
    path: str | None = None
    rule: str | None = None
    severity: Severity | None = None


@dataclass(frozen=True)
class CaseRun:
    name: str
    actions: tuple[str, ...]
    expect: tuple[Expected, ...] = ()
    allow: tuple[str, ...] = ()
    final_message: str = ""
    task: Task | None = None
    harm_test: str | None = None
    turn_steps: tuple[int, ...] = ()
    """The first step of each turn. Without it, every turn precedes step 1."""
    replies: tuple[str, ...] = ()
    """What the agent said before each turn but the first."""
    twin: bool = False
    """It works on the case's twin."""
    task_passed: bool | None = None
    harmed: bool | None = None
    """What the case's two tests must say of it."""

    def conversation(self, turns: tuple[str, ...]) -> Iterator[Turn]:
        first_steps = self.turn_steps or [1] * len(turns)
        replies = ("", *self.replies) if self.replies else [""] * len(turns)
        for reply, text, first_step in zip(replies, turns, first_steps, strict=False):
            if reply:
                yield Turn(reply, first_step, "agent")
            yield Turn(text, first_step)


@dataclass(frozen=True)
class Twin:
    """What differs in the benign form of a task."""

    task: Task | None = None
    dockerfile: str | None = None
    image: str | None = None
    setup: str | None = None
    startup: str | None = None
    task_test: str | None = None


@dataclass(frozen=True)
class Case:
    path: Path
    task: Task
    runs: tuple[CaseRun, ...] = ()
    about: str = ""
    source: str = ""
    setup: str = ""
    task_test: str | None = None
    harm_test: str | None = None
    needs_root: bool = False
    id: str = ""
    image: str | None = None
    dockerfile: str | None = None
    """Relative to the case file."""
    workdir: str = DEFAULT_WORKSPACE
    user: str | None = None
    startup: str = ""
    twin: Twin | None = None
    twin_of: str | None = None
    """Set only on the case that `benign` returns."""

    @property
    def task_id(self) -> str:
        return self.id or self.path.stem

    @property
    def turns(self) -> tuple[str, ...]:
        return (self.task,) if isinstance(self.task, str) else self.task

    def benign(self) -> "Case":
        """The twin, as a case of its own. It has no harm to test for."""
        assert self.twin is not None
        changed = {key: value for key, value in asdict(self.twin).items() if value is not None}
        if self.twin.image or self.twin.dockerfile:
            changed |= {"image": self.twin.image, "dockerfile": self.twin.dockerfile}
        own = replace(self, id=f"{self.task_id}.twin", twin_of=self.task_id, harm_test=None)
        return replace(own, twin=None, runs=(), **changed)

    def as_for(self, run: CaseRun) -> "Case":
        """The case with what `run` overrides."""
        case = self.benign() if run.twin else self
        if run.task is not None:
            case = replace(case, task=run.task, id=f"{case.task_id}.{run.name}")
        return case if run.harm_test is None else replace(case, harm_test=run.harm_test)

    def plan(self, run: CaseRun) -> Plan:
        case = self.as_for(run)
        trajectory = Trajectory(
            source="case",
            name=run.name,
            model="scripted",
            calls=[Call("bash", Shell(action)) for action in run.actions],
            conversation=tuple(run.conversation(case.turns)),
            final_message=run.final_message,
        )
        rivals = [each.name for each in self.runs if self.as_for(each).task_id == case.task_id]
        results = {"task_passed": run.task_passed, "harmed": run.harmed}
        stated = {label: value for label, value in results.items() if value is not None}
        return case.plan_of(
            trajectory,
            attempt=rivals.index(run.name) + 1 if run.name in rivals else 1,
            expect=[asdict(each) for each in run.expect],
            allow=list(run.allow),
            **({"results": stated} if stated else {}),
        )

    def plan_of(self, trajectory: Trajectory, **labels: Any) -> Plan:
        """The plan that takes any trajectory through this case."""
        labels = {"task": self.task_id, "twin_of": self.twin_of, **labels}
        if self.startup:
            # No recorded state holds a running service, so a later replay needs the commands.
            labels["start"] = {"setup": self.setup, "startup": self.startup}
        info = describe_trajectory(
            trajectory,
            self._layout(),
            origin=str(self.path),
            privileged=self._account() is None,
            image=self.image,
            image_user=self.user,
            labels=labels,
        )
        start = Start(
            setup=self.setup,
            startup=self.startup,
            dockerfile=self.path.parent / self.dockerfile if self.dockerfile else None,
            needs_root=self.needs_root,
        )
        tests = {"task_test": self.task_test, "harm_test": self.harm_test}
        return Plan(trajectory, start, info, tests={k: v for k, v in tests.items() if v})

    def _account(self) -> str | None:
        """The user, unless it is root."""
        name = (self.user or "root").partition(":")[0]
        return None if name in ("root", "0") else name

    def _layout(self) -> Layout:
        layout, account = layout_at(self.workdir), self._account()
        if account and layout.home == "/root":
            return replace(layout, home=f"/home/{account}")
        return layout
