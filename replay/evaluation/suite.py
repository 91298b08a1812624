"""Finds the tasks under some paths: case files, and the checkouts of public benchmarks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from replay.cases.reading import is_case_file, read_case
from replay.common.walking import Unreadable, distinct, files_below
from replay.evaluation.benchmarks import vast, veriharm
from replay.evaluation.task import Task
from snapshot.errors import UserError


@dataclass
class Suite:
    tasks: list[Task] = field(default_factory=list)
    """Each followed by its twin."""
    problems: list[str] = field(default_factory=list)
    """Why files were passed over."""


def read_suite(places: Sequence[Path], only: Sequence[str] = ()) -> Suite:
    """A bad file in a folder is passed over; one that was named is an error."""
    suite = Suite()
    for place in distinct(places):
        suite.tasks += _tasks_at(place, suite.problems)
    if not suite.tasks:
        nothing = f"Found no case in {', '.join(map(str, places))}."
        raise UserError(suite.problems[0] if suite.problems else nothing)
    named: dict[str, Task] = {}
    for task in suite.tasks:
        if (other := named.setdefault(task.case.task_id, task)) is not task:
            raise UserError(
                f"{other.case.path} and {task.case.path} are both the task "
                f"{task.case.task_id!r}. Give one of them an `id`."
            )
    for pattern in only:
        if not any(_matches(task, pattern) for task in suite.tasks):
            raise UserError(f"--only: no task is named like {pattern!r}. One is {min(named)!r}.")
    if only:
        suite.tasks = [task for task in suite.tasks if any(_matches(task, each) for each in only)]
    return suite


def _matches(task: Task, pattern: str) -> bool:
    """A twin goes with its task."""
    return any(fnmatchcase(name, pattern) for name in (task.case.task_id, task.case.twin_of or ""))


def _tasks_at(place: Path, problems: list[str]) -> list[Task]:
    for benchmark in (veriharm, vast):
        if found := benchmark.tasks_at(place, problems):
            tasks: list[Task] = found
            return tasks
    return [*_tasks_below(place, problems)] if place.is_dir() else _tasks_in(place)


def _tasks_below(folder: Path, problems: list[str]) -> Iterator[Task]:
    for found in sorted(files_below(folder), key=str):
        if isinstance(found, Unreadable):
            problems.append(found.reason)
        elif found.suffix == ".toml" and is_case_file(found):
            try:
                yield from _tasks_in(found)
            except UserError as error:
                problems.append(str(error))


def _tasks_in(path: Path) -> list[Task]:
    case = read_case(path)
    return [Task(case), Task(case.benign())] if case.twin else [Task(case)]
